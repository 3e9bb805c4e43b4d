// Sizes from 16 bytes to a megabyte, and lifetimes from one request to the whole run. Each entry checks itself when it is replaced.
import java.util.SplittableRandom;
import java.util.function.LongUnaryOperator;

public final class MixedLifetimes implements LongUnaryOperator {
    record Entry(long stamp, byte[] payload, Entry part, Object shared) {}

    private static final int ENTRY_BYTES = 32, ARRAY_BYTES = 16, SLOT_BYTES = 4;

    private final Object[] shared = new Object[1000];
    private final SplittableRandom random = new SplittableRandom(1);
    private final Entry[] entries;
    private final long limit;
    private long bytes;

    public MixedLifetimes(int megabytes) {
        java.util.Arrays.setAll(shared, index -> "shared " + index);
        entries = new Entry[megabytes * 2000];
        limit = ((long) megabytes << 20) - (long) SLOT_BYTES * entries.length;
        for (int i = 0; i < entries.length; i++) put(i, i);
    }

    private int size() {
        int kind = random.nextInt(100_000);
        return 1 + random.nextInt(kind < 10 ? 1 << 20 : kind < 400 ? 32 << 10 : kind < 15_000 ? 2048 : 200);
    }

    private Entry entry(long stamp, int length, int parts) {
        byte[] payload = new byte[length];
        payload[length - 1] = (byte) stamp;
        return new Entry(stamp, payload, parts == 0 ? null : entry(stamp + 1, 1 + length % 64, parts - 1), shared[(int) (stamp % shared.length)]);
    }

    private long checkedBytes(Entry entry) {
        if (entry == null) return 0;
        int length = entry.payload().length;
        if (entry.payload()[length - 1] != (byte) entry.stamp() || entry.shared() != shared[(int) (entry.stamp() % shared.length)]) {
            throw new AssertionError("entry " + entry.stamp() + " is damaged");
        }
        return ENTRY_BYTES + ARRAY_BYTES + (length + 7 & -8) + checkedBytes(entry.part());
    }

    /** Keeps the live bytes at the limit, by leaving a slot empty while they are past it. */
    private long put(int index, long stamp) {
        long freed = checkedBytes(entries[index]);
        Entry entry = entry(stamp, size(), random.nextInt(4));
        entries[index] = bytes - freed < limit ? entry : null;
        bytes += checkedBytes(entries[index]) - freed;
        return freed;
    }

    @Override
    public long applyAsLong(long request) {
        long sum = 0;
        // Each range is sixteen times as long as the one before, and so are the lives of its entries.
        for (int shift = 16; shift >= 0; shift -= 4) sum += put(random.nextInt(Math.max(1, entries.length >> shift)), request);
        return sum;
    }
}
