// Closing a shared arena looks only at the newest frames of each thread. It must still stop readers that have deep
// stacks, also inside a class initializer. The memory is unmapped at once, so a late read would crash.
import java.lang.foreign.*;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.concurrent.*;

public class SharedArenaBesideDeepThreads {
    static final int ROUNDS = 12, BYTES = 1 << 16;
    static final SynchronousQueue<MemorySegment> segments = new SynchronousQueue<>();
    static final Semaphore reading = new Semaphore(0);
    static long total;

    static long sum(MemorySegment segment) {
        long sum = 0;
        for (int i = 0; i < BYTES; i += 64) sum += segment.get(ValueLayout.JAVA_LONG, i);
        return sum;
    }

    static int readUntilClosed(int depth) {
        if (depth > 0) return readUntilClosed(depth - 1);
        int refusals = 0;
        while (refusals < ROUNDS) {
            try {
                MemorySegment segment = segments.take();
                for (int i = 0; ; i++) {
                    total += sum(segment);
                    if (i == 20) reading.release();
                }
            } catch (IllegalStateException | InterruptedException closed) {
                refusals++;
            }
        }
        return refusals;
    }

    static class InInitializer { static final int REFUSALS = readUntilClosed(500); }

    static void check(String title, Callable<Integer> reader) throws Exception {
        var refusals = new FutureTask<>(reader);
        new Thread(refusals).start();
        try (FileChannel file = FileChannel.open(Files.write(Path.of("zeros"), new byte[BYTES]))) {
            for (int i = 0; i < ROUNDS; i++) {
                try (Arena arena = Arena.ofShared()) {
                    segments.put(file.map(FileChannel.MapMode.READ_ONLY, 0, BYTES, arena));
                    reading.acquire();
                }
            }
        }
        System.out.println(title + ": refused " + refusals.get() + " times, sum " + total);
    }

    public static void main(String[] args) throws Exception {
        check("deep", () -> readUntilClosed(1000));
        check("initializer", () -> InInitializer.REFUSALS);
    }
}
