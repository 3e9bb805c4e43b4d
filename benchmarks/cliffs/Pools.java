// Wide values that the threads of a pool store: each in objects of its own, in parts of one array, and in the same places.
import java.util.*;
import java.util.concurrent.*;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

public final class Pools {
    private value record Vec3(double x, double y, double z) {
        Vec3 plus(Vec3 o, double k) { return new Vec3(x + k * o.x, y + k * o.y, z + k * o.z); }
    }

    private sealed interface Token permits Word, Span {}
    private value record Word(int start, int end) implements Token {}
    private value record Span(long start, long end, int kind) implements Token {}

    private static final class Body {
        Vec3 position = new Vec3(1, 2, 3), velocity = new Vec3(0, 0, 0);
    }

    private static final int TASKS = 8;
    private static final ExecutorService POOL = Executors.newFixedThreadPool(4, Thread.ofPlatform().daemon().factory());
    private static final Vec3[] FIELD = new Vec3[200_000], TABLE = new Vec3[4096];
    private static final Vec3 WIND = new Vec3(1, 0.5, 0.25);

    private static long inPool(IntToLongFunction task) throws Exception {
        List<Callable<Long>> tasks = IntStream.range(0, TASKS).<Callable<Long>>mapToObj(i -> () -> task.applyAsLong(i)).toList();
        long sum = 0;
        for (Future<Long> result : POOL.invokeAll(tasks)) sum += result.get();
        return sum;
    }

    public static long ownFields() throws Exception {
        return inPool(_ -> {
            Body[] bodies = new Body[64];
            Arrays.setAll(bodies, _ -> new Body());
            for (int step = 0; step < 1000; step++) {
                for (Body body : bodies) {
                    body.velocity = body.velocity.plus(body.position, -0.01);
                    body.position = body.position.plus(body.velocity, 0.01);
                }
            }
            return (long) (1000 * bodies[9].position.y);
        });
    }

    public static long ownLists() throws Exception {
        return inPool(_ -> {
            List<Token> tokens = new ArrayList<>();
            for (int i = 0; i < 20_000; i++) tokens.add(i % 3 == 0 ? new Span(i, i + 9, 1) : new Word(i, i + 2));
            tokens.replaceAll(token -> token instanceof Word(int start, int end) ? new Word(start + 1, end) : token);
            long sum = 0;
            for (Token token : tokens) sum += token instanceof Word word ? word.start : ((Span) token).end;
            return sum;
        });
    }

    public static long partsOfAnArray() {
        Arrays.parallelSetAll(FIELD, i -> WIND.plus(WIND, i));
        return (long) FIELD[77].x;
    }

    public static long samePlaces() throws Exception {
        return inPool(task -> {
            for (int i = 0, at = task; i < 20_000; i++) TABLE[(at = at * 1103515245 + 12345) >>> 20] = WIND.plus(WIND, i);
            return task;
        });
    }
}
