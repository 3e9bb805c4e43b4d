// flags: --enable-preview
// Threads store wide values one after another and then side by side, while another reads: none may tear.
import java.util.concurrent.atomic.AtomicLong;

public class WritersTakeTurns {
    value record Triple(long a, long b, long c) {
        boolean isWhole() { return a == b && b == c; }
    }

    static final Triple[] SLOTS = {new Triple(0, 0, 0), new Triple(0, 0, 0)};
    static final AtomicLong TORN = new AtomicLong();
    static volatile boolean isOver;

    static void step(long number) {
        if (!SLOTS[(int) number & 1].isWhole()) TORN.incrementAndGet();
        SLOTS[(int) number & 1] = new Triple(number, number, number);
    }

    static Thread writer(long first) {
        return Thread.ofPlatform().start(() -> { for (int i = 0; i < 100_000; i++) step(first + i); });
    }

    public static void main(String[] args) throws Exception {
        Thread reader = Thread.ofPlatform().start(() -> {
            while (!isOver) if (!SLOTS[0].isWhole()) TORN.incrementAndGet();
        });
        writer(1L << 20).join();
        for (int i = 0; i < 100_000; i++) step(i);
        for (Thread thread : new Thread[] {writer(1L << 30), writer(1L << 40), writer(1L << 50)}) thread.join();
        isOver = true;
        reader.join();
        System.out.println("torn: " + TORN + ", last: " + (SLOTS[1].c() & 0xfffff));
    }
}
