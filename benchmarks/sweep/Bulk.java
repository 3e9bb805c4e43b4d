// The class library's operations on whole arrays, texts, buffers and segments, all of which fit into the cache.
import static java.nio.charset.StandardCharsets.*;

import java.lang.foreign.*;
import java.math.BigInteger;
import java.nio.*;
import java.util.*;
import java.util.zip.*;

public final class Bulk {
    private static final int SIZE = 4000;
    private static final String LATIN = "the quick brown fox ".repeat(SIZE / 20), WIDE = LATIN.replace('x', '\u20ac');
    private static final String OTHER_LATIN = new String(LATIN.toCharArray()), OTHER_WIDE = new String(WIDE.toCharArray());
    private static final byte[] BYTES = LATIN.getBytes(UTF_8), OTHER_BYTES = BYTES.clone(), SPARE_BYTES = BYTES.clone();
    private static final byte[] ENCODED = Base64.getEncoder().encode(BYTES);
    private static final char[] CHARS = LATIN.toCharArray(), WIDE_CHARS = WIDE.toCharArray(), SPARE_CHARS = CHARS.clone();
    private static final short[] SHORTS = new short[SIZE];
    private static final int[] INTS = new Random(1).ints(SIZE).toArray(), OTHER_INTS = INTS.clone(), SPARE_INTS = INTS.clone();
    private static final long[] LONGS = new Random(2).longs(SIZE).toArray(), SPARE_LONGS = LONGS.clone();
    private static final double[] DOUBLES = new Random(3).doubles(SIZE).toArray(), OTHER_DOUBLES = DOUBLES.clone();
    private static final Object[] OBJECTS = new Object[SIZE];
    private static final BitSet BITS = BitSet.valueOf(LONGS), OTHER_BITS = BitSet.valueOf(LONGS);
    private static final BigInteger HUGE = new BigInteger(BYTES);
    private static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(4 * SIZE);
    private static final MemorySegment SEGMENT = Arena.global().allocate(SIZE), OTHER_SEGMENT = Arena.global().allocate(SIZE);
    private static Object kept;

    private static long keep(Object result) {
        kept = result;
        return 1;
    }

    public static long hashBytes() { return Arrays.hashCode(BYTES); }
    public static long hashChars() { return Arrays.hashCode(CHARS); }
    public static long hashInts() { return Arrays.hashCode(INTS); }
    public static long hashLongs() { return Arrays.hashCode(LONGS); }
    public static long hashText() { return new String(BYTES, ISO_8859_1).hashCode(); }
    public static long hashWideText() { return new String(WIDE_CHARS).hashCode(); }
    public static long fillBytes() { Arrays.fill(SPARE_BYTES, (byte) 3); return 1; }
    public static long fillShorts() { Arrays.fill(SHORTS, (short) 3); return 1; }
    public static long fillInts() { Arrays.fill(SPARE_INTS, 3); return 1; }
    public static long fillLongs() { Arrays.fill(SPARE_LONGS, 3); return 1; }
    public static long fillObjects() { Arrays.fill(OBJECTS, LATIN); return 1; }
    public static long fillSegment() { SEGMENT.fill((byte) 0); return 1; }
    public static long equalBytes() { return Arrays.equals(BYTES, OTHER_BYTES) ? 1 : 0; }
    public static long equalDoubles() { return Arrays.equals(DOUBLES, OTHER_DOUBLES) ? 1 : 0; }
    public static long compareInts() { return Arrays.compare(INTS, OTHER_INTS); }
    public static long compareSegments() { return SEGMENT.mismatch(OTHER_SEGMENT); }
    public static long equalTexts() { return LATIN.equals(OTHER_LATIN) ? 1 : 0; }
    public static long compareTexts() { return LATIN.compareTo(OTHER_LATIN); }
    public static long compareWideTexts() { return WIDE.compareTo(OTHER_WIDE); }
    public static long findChar() { return LATIN.indexOf('#'); }
    public static long findWideChar() { return WIDE.indexOf('#'); }
    public static long findLastChar() { return LATIN.lastIndexOf('#'); }
    public static long findWord() { return LATIN.indexOf("quiet"); }
    public static long findWideWord() { return WIDE.indexOf("quiet"); }
    public static long narrowChars() { return keep(new String(CHARS)); }
    public static long widenChars() { LATIN.getChars(0, SIZE, SPARE_CHARS, 0); return 1; }
    public static long decodeAscii() { return keep(new String(BYTES, UTF_8)); }
    public static long encodeAscii() { return keep(LATIN.getBytes(UTF_8)); }
    public static long encodeWide() { return keep(WIDE.getBytes(UTF_8)); }
    public static long encodeBuffer() { return keep(ISO_8859_1.encode(CharBuffer.wrap(CHARS))); }
    public static long replaceChar() { return keep(LATIN.replace('q', 'k')); }
    public static long upperCase() { return keep(LATIN.toUpperCase(Locale.ROOT)); }
    public static long toBase64() { return keep(Base64.getEncoder().encode(BYTES)); }
    public static long fromBase64() { return keep(Base64.getDecoder().decode(ENCODED)); }
    public static long copyInts() { System.arraycopy(INTS, 0, SPARE_INTS, 1, SIZE - 1); return 1; }
    public static long copyObjects() { return keep(OBJECTS.clone()); }
    public static long copySwapped() { DIRECT.asIntBuffer().put(INTS); return 1; }
    public static long joinBits() { BITS.or(OTHER_BITS); return 1; }
    public static long countBits() { return BITS.cardinality(); }
    public static long shiftLeft() { return keep(HUGE.shiftLeft(5)); }
    public static long shiftRight() { return keep(HUGE.shiftRight(5)); }
    public static long crc32() { return checksum(new CRC32()); }
    public static long crc32c() { return checksum(new CRC32C()); }
    public static long adler32() { return checksum(new Adler32()); }

    private static long checksum(Checksum sum) {
        sum.update(BYTES);
        return sum.getValue();
    }
}
