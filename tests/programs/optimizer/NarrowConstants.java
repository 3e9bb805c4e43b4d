// flags: -XX:+IgnoreUnrecognizedVMOptions -XX:+StressNarrowConstants -Xbatch
// Constants of abstract classes, interfaces, arrays and objects are compared, stored and allocated from, while about half
// of them have no 32-bit form.
import java.io.Serializable;
import java.lang.reflect.Array;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.RandomAccess;

public class NarrowConstants {
    interface Named {}
    abstract static class Shape implements Named {}
    abstract static class Round extends Shape {}
    static final class Circle extends Round {}
    static final class Square extends Shape implements Serializable {}

    static final Object FIRST = new Circle(), SECOND = "second";
    static final Object[] SAMPLES = {
        FIRST, SECOND, new Square(), new ArrayList<>(), new Shape[1], new Named[1], new Round[1][1], new int[1], null,
        Shape.class, Round.class, Named.class, List.class, Shape[].class, int[].class, Circle.class
    };
    static Object last;
    static long turns;

    static int types(Object o) {
        return (o instanceof Shape ? 1 : 0) | (o instanceof Round ? 2 : 0) | (o instanceof Named ? 4 : 0)
            | (o instanceof AbstractList ? 8 : 0) | (o instanceof RandomAccess ? 16 : 0) | (o instanceof Serializable ? 32 : 0)
            | (o instanceof Shape[] ? 64 : 0) | (o instanceof Named[] ? 128 : 0) | (o instanceof Shape[][] ? 256 : 0)
            | (o instanceof int[] ? 512 : 0) | (o instanceof Circle ? 1024 : 0) | (o instanceof Square ? 2048 : 0);
    }

    static int identities(Object[] slots, int i) {
        Object o = slots[i];
        return (o == Shape.class ? 1 : 0) | (o == Round.class ? 2 : 0) | (o == Named.class ? 4 : 0) | (o == List.class ? 8 : 0)
            | (o == Shape[].class ? 16 : 0) | (o == int[].class ? 32 : 0) | (o == FIRST ? 64 : 0) | (o == SECOND ? 128 : 0);
    }

    static Object[] made(int n) {
        turns++;
        last = Round.class;
        return new Object[] {
            new Shape[n], new Named[n], new Round[n][], Array.newInstance(Named.class, n), new Circle(), new Square(),
            Shape.class, Named.class, List.class, Shape[].class, int[].class, FIRST, SECOND, last
        };
    }

    static long digest(long sum, Object[] objects) {
        for (int i = 0; i < objects.length; i++) {
            sum = sum * 31 + types(objects[i]) + 4096L * identities(objects, i);
        }
        return sum;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int round = 1; round <= 30_000; round++) {
            sum = digest(digest(sum, SAMPLES), made(round % 3));
            if (round % 10_000 == 0) {
                System.out.println(turns + " " + sum);
            }
        }
    }
}
