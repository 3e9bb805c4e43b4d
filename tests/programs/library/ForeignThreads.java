// flags: --enable-native-access=ALL-UNNAMED
// Foreign calls among threads: upcalls on threads that C made, collections during a blocking downcall, every kind of
// structure result, reused upcall stubs, and shared arenas that close under hot loops.
import static java.lang.foreign.ValueLayout.*;
import java.lang.foreign.*;
import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.*;

public class ForeignThreads {
    static final Linker LINKER = Linker.nativeLinker();
    static MethodHandle c(String name, FunctionDescriptor type, Linker.Option... options) { return LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow(name), type, options); }
    static MethodHandle own(String name, FunctionDescriptor type) throws Exception { return MethodHandles.lookup().findStatic(ForeignThreads.class, name, type.toMethodType()); }

    static volatile Thread foreign;
    static MemorySegment threadMain(MemorySegment argument) {
        foreign = Thread.currentThread();
        System.gc();
        return MemorySegment.ofAddress(argument.address() + (foreign.isDaemon() ? 1 : 0));
    }
    static void foreignThreads(Arena arena) throws Throwable {
        var type = FunctionDescriptor.of(ADDRESS, ADDRESS);
        MemorySegment main = LINKER.upcallStub(own("threadMain", type), type, arena), id = arena.allocate(JAVA_LONG), result = arena.allocate(JAVA_LONG);
        for (long i = 10; i <= 30; i += 10) {
            c("pthread_create", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, ADDRESS, JAVA_LONG)).invoke(id, MemorySegment.NULL, main, i);
            c("pthread_join", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, ADDRESS)).invoke(id.get(JAVA_LONG, 0), result);
            System.out.println("thread returned " + result.get(JAVA_LONG, 0) + ", " + foreign.getState());
        }
    }

    static MemorySegment same(MemorySegment structure) { return Arena.ofAuto().allocate(structure.byteSize(), 8).copyFrom(structure); }
    static void structures(Arena arena) throws Throwable {
        ValueLayout[][] shapes = {{JAVA_BYTE, JAVA_BYTE, JAVA_BYTE}, {JAVA_FLOAT}, {JAVA_FLOAT, JAVA_FLOAT, JAVA_FLOAT}, {JAVA_DOUBLE, JAVA_DOUBLE},
            {JAVA_DOUBLE, JAVA_LONG}, {JAVA_LONG, JAVA_DOUBLE}, {JAVA_INT, JAVA_INT, JAVA_INT}, {JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE}};
        var random = new Random(3);
        for (ValueLayout[] shape : shapes) {
            StructLayout layout = MemoryLayout.structLayout(shape);
            var type = FunctionDescriptor.of(layout, layout);
            MemorySegment sent = arena.allocate(layout);
            for (int i = 0; i < sent.byteSize(); i++) sent.set(JAVA_BYTE, i, (byte) random.nextInt(100));
            var back = (MemorySegment) LINKER.downcallHandle(LINKER.upcallStub(own("same", type), type, arena), type).invoke(arena, sent);
            System.out.print(back.mismatch(sent) + " ");
        }
        System.out.println("are the mismatches of structures");
    }

    static float weigh(long a, int b, short c, byte d, boolean e, char f, int g, byte h, float i, double j, float k, float l, double m, float n, float o, float p, float q, double r) {
        return (float) (a + 2 * b + 3 * c + 4 * d + (e ? 5 : 0) + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k + 12 * l + 13 * m + 14 * n + 15 * o + 16 * p + 17 * q + 18 * r);
    }
    static void manyArguments() throws Throwable {
        var type = FunctionDescriptor.of(JAVA_FLOAT, JAVA_LONG, JAVA_INT, JAVA_SHORT, JAVA_BYTE, JAVA_BOOLEAN, JAVA_CHAR, JAVA_INT, JAVA_BYTE,
            JAVA_FLOAT, JAVA_DOUBLE, JAVA_FLOAT, JAVA_FLOAT, JAVA_DOUBLE, JAVA_FLOAT, JAVA_FLOAT, JAVA_FLOAT, JAVA_FLOAT, JAVA_DOUBLE);
        MethodHandle call = LINKER.downcallHandle(type), target = own("weigh", type);
        double sum = 0;
        for (int round = 0; round < 20; round++) try (Arena arena = Arena.ofConfined()) {
            MemorySegment stub = LINKER.upcallStub(target, type, arena);
            for (int i = 0; i < 2000; i++) sum += (float) call.invokeExact(stub, (long) round, -i, (short) -3, (byte) -4, i % 2 == 0, '\u0100', i, (byte) -8, 1f, 2d, 3f, 4f, 5d, 6f, 7f, 8f, i / 4f, -10d);
        }
        System.out.println("many arguments " + sum);
    }

    static final MethodHandle CLOSE = c("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno"), Linker.Option.critical(true));
    static final MethodHandle COMPARE = c("memcmp", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG), Linker.Option.critical(true));
    static void critical() throws Throwable {
        long sum = 0;
        for (int i = 0; i < 30_000; i++) {
            int[] errno = new int[1];
            sum += (int) CLOSE.invokeExact(MemorySegment.ofArray(errno), -1) + errno[0];
            sum += Integer.signum((int) COMPARE.invokeExact(MemorySegment.ofArray(new byte[] {1, (byte) (i % 3)}), MemorySegment.ofArray(new byte[] {0, 1, 0}).asSlice(1), 2L));
        }
        System.out.println("critical " + sum);
    }

    static long total(MemorySegment memory, CountDownLatch warm) {
        long sum = 0;
        for (int i = 0; ; i++) {
            sum += memory.getAtIndex(JAVA_LONG, i & 0xfffff);
            if (i == 1 << 19) warm.countDown();
            if (sum == 1) return sum;
        }
    }
    static long scan(MemorySegment memory) {
        long sum = 0;
        for (long i = 0; i < 1 << 21; i += 8) sum += memory.get(JAVA_LONG, i);
        return sum;
    }
    // Freeing so large a block unmaps it, so a late access would crash.
    static void closeUnderLoops() throws Exception {
        var outcomes = new TreeSet<String>();
        try (var pool = Executors.newFixedThreadPool(2)) {
            for (int round = 0; round < 3; round++) {
                Arena arena = Arena.ofShared();
                MemorySegment memory = arena.allocate(40 << 20, 8);
                var warm = new CountDownLatch(2);
                List<Future<?>> readers = List.of(pool.submit(() -> total(memory, warm)), pool.submit(() -> { while (scan(memory) == 0) warm.countDown(); }));
                warm.await();
                arena.close();
                for (var reader : readers) try { reader.get(); } catch (ExecutionException e) { outcomes.add(e.getCause().toString()); }
            }
        }
        System.out.println(outcomes);
    }

    public static void main(String[] args) throws Throwable {
        try (Arena arena = Arena.ofShared()) {
            foreignThreads(arena);
            structures(arena);
        }
        manyArguments();
        critical();
        closeUnderLoops();
    }
}
