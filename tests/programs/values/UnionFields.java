// flags: --enable-preview
// A field of a sealed type whose cases are small values behaves as a reference, however it is reached.
import java.io.*;
import java.lang.invoke.*;
import java.util.concurrent.atomic.*;

public class UnionFields {
    sealed interface State extends Serializable {}
    value record Idle() implements State {}
    value record Moving(float speed, byte gear) implements State {}
    value record Parked(long since, long until, long fee) implements State {}
    sealed static abstract value class Bit permits Zero, One {}
    static value class Zero extends Bit {}
    static value class One extends Bit { int weight = 3; }
    sealed interface Open {}
    value record Small(int x) implements Open {}
    record Kept(int x) implements Open {}

    static class Car implements Cloneable, Serializable {
        byte before = 1;
        State state;
        transient Bit bit = new Zero();
        transient Open open = new Small(1);
        int after = 2;

        Car copy() throws CloneNotSupportedException { return (Car) clone(); }
    }

    static State state(int n) {
        return switch (n % 4) {
            case 0 -> new Idle();
            case 1 -> new Moving(n, (byte) n);
            case 2 -> new Parked(n, n, n);
            default -> null;
        };
    }

    static long weight(State state) {
        return switch (state) {
            case null -> -1;
            case Idle _ -> 0;
            case Moving(float speed, byte gear) -> (long) speed + gear;
            case Parked(long since, long until, long fee) -> since == until && until == fee ? fee : Long.MIN_VALUE;
        };
    }

    static long drive(Car car, int rounds) {
        long sum = 0;
        for (int i = 0; i < rounds; i++) {
            State last = car.state;
            car.state = state(i);
            car.bit = i % 3 == 0 ? new One() : new Zero();
            car.open = i % 1000 == 0 ? new Kept(i) : new Small(i);
            sum = sum * 31 + weight(last) + (last == state(i + 3) ? 1 : 0) + (car.bit instanceof One one ? one.weight : 0);
        }
        return sum + car.before + car.after;
    }

    public static void main(String[] args) throws Throwable {
        Car car = new Car();
        System.out.println(car.state + " " + drive(car, 200_003) + " " + car.state + " " + car.copy().state);

        var field = Car.class.getDeclaredField("state");
        field.set(car, new Moving(1, (byte) 2));
        VarHandle handle = MethodHandles.lookup().unreflectVarHandle(field);
        System.out.println(field.get(car) + " " + handle.compareAndSet(car, new Idle(), null) + " "
                + handle.compareAndSet(car, new Moving(1, (byte) 2), new Idle()) + " " + handle.getAndSet(car, state(6)));
        MethodHandles.lookup().unreflectSetter(field).invoke(car, MethodHandles.lookup().unreflectGetter(field).invoke(car));
        var bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(car);
        System.out.println(((Car) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject()).state);

        var torn = new AtomicInteger();
        Runnable race = () -> {
            for (int i = 0; i < 200_000; i++) {
                car.state = state(i);
                VarHandle.fullFence();
                if (weight(car.state) == Long.MIN_VALUE) torn.incrementAndGet();
            }
        };
        Thread other = Thread.ofPlatform().start(race);
        race.run();
        other.join();
        System.out.println("torn: " + torn);
    }
}
