// What libraries for data and servers ask of the JDK: atomics, checksums, bytes as numbers, and questions about classes.
import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.*;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;

public final class Services {
    private value record Point(int x, int y) {}

    private static final int[] INTS = new Random(1).ints(2000, 0, 1 << 20).toArray();
    private static final String[] WORDS = Arrays.stream(INTS).mapToObj(x -> "Word " + x).toArray(String[]::new);
    private static final byte[] BYTES = new byte[1 << 16], OUTPUT = new byte[BYTES.length];
    private static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(BYTES.length);
    private static final Class<?>[] CLASSES = {String.class, int.class, int[].class, List.class, Point.class, TimeUnit.class};
    private static final Object[] KEPT = new Object[64];
    private static final Point[] POINTS = new Point[1024];
    private static final AtomicReferenceArray<String> SLOTS = new AtomicReferenceArray<>(1024);
    private static final Services HOLDER = new Services();
    private static final VarHandle POINT, ELEMENT = MethodHandles.arrayElementVarHandle(Point[].class);
    private static final AtomicReferenceFieldUpdater<Services, Duration> TERM = AtomicReferenceFieldUpdater.newUpdater(Services.class, Duration.class, "term");
    private static final Cipher BLOCKS;

    private volatile Point point = new Point(0, 0);
    private volatile Duration term = Duration.ZERO;

    static {
        new Random(2).nextBytes(BYTES);
        DIRECT.put(BYTES);
        try {
            POINT = MethodHandles.lookup().findVarHandle(Services.class, "point", Point.class);
            BLOCKS = Cipher.getInstance("AES/ECB/NoPadding");
            BLOCKS.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(BYTES, 0, 16, "AES"));
        } catch (ReflectiveOperationException | java.security.GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static long ofDirect(Checksum sum) {
        sum.update(DIRECT.clear());
        return sum.getValue();
    }

    private static int readInt(byte[] bytes, int at) {
        return bytes[at] << 24 | (bytes[at + 1] & 255) << 16 | (bytes[at + 2] & 255) << 8 | bytes[at + 3] & 255;
    }

    public static long atomicSlots() { long s = 0; for (int x : INTS) { SLOTS.lazySet(x & 1023, WORDS[5]); s += SLOTS.getAndSet(x & 1023, null).length(); } return s; }
    public static long flatElements() { long s = 0; for (int x : INTS) { ELEMENT.setRelease(POINTS, x & 1023, new Point(x, 1)); s += ((Point) ELEMENT.getAcquire(POINTS, x & 1023)).x(); } return s; }
    public static long flatSwaps() { for (int x : INTS) POINT.compareAndSet(HOLDER, HOLDER.point, new Point(x, 1)); return HOLDER.point.x(); }
    public static long wideSwaps() { for (int x : INTS) TERM.compareAndSet(HOLDER, HOLDER.term, Duration.ofSeconds(x)); return HOLDER.term.getSeconds(); }
    public static long directAdler() { return ofDirect(new Adler32()); }
    public static long directCrc() { return ofDirect(new CRC32()); }
    public static long directCrcC() { return ofDirect(new CRC32C()); }
    public static long crcByBytes() { var sum = new CRC32(); for (int x : INTS) sum.update(x); return sum.getValue(); }
    public static long aesBlocks() throws Exception { return BLOCKS.doFinal(BYTES, 0, BYTES.length, OUTPUT) + OUTPUT[99]; }
    public static long readInts() { long s = 0; for (int x : INTS) s += readInt(BYTES, x & 0x7fff); return s; }
    public static long writeLongs() { for (int x : INTS) for (int k = 0; k < 8; k++) OUTPUT[(x & 0x7fff) + k] = (byte) (x * 0x1234567891L >>> 8 * k); return 0; }
    public static long shortSearches() { long s = 0; for (String word : WORDS) s += word.indexOf("17"); return s; }
    public static long typedArrays() { var list = new ArrayList<>(Arrays.asList(WORDS).subList(0, 12)); for (int x : INTS) KEPT[x & 63] = list.toArray(new String[0]); return 0; }
    public static long clearedReferences() { for (int x : INTS) ((WeakReference<?>) (KEPT[x & 63] = new WeakReference<>(WORDS))).clear(); return 0; }
    public static long classKinds() { long s = 0; for (int x : INTS) { Class<?> type = CLASSES[x % 6]; s += (type.isEnum() ? 1 : 0) + (type.isRecord() ? 2 : 0) + (type.isHidden() ? 4 : 0); } return s; }
}
