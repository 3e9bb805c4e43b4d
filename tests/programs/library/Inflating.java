// Inflater on whole, cut and damaged streams, in pieces of any size, between arrays and direct buffers.
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.zip.*;

public class Inflating {
    static final byte UNTOUCHED = 0x5a;
    static final byte[] DICTIONARY = "the quick brown fox".getBytes();

    static byte[] text(Random random, int length) {
        byte[] text = new byte[length];
        for (int i = 0, back = 1; i < length; i++) {
            if (random.nextInt(30) == 0) back = 1 + random.nextInt(random.nextBoolean() ? 9 : 40_000);
            text[i] = i < back || random.nextInt(9) == 0 ? DICTIONARY[random.nextInt(DICTIONARY.length)] : text[i - back];
        }
        return text;
    }

    static byte[] deflated(byte[] text, int level, boolean isRaw, boolean hasDictionary) {
        try (var deflater = new Deflater(level, isRaw)) {
            if (hasDictionary) deflater.setDictionary(DICTIONARY);
            deflater.setInput(text);
            deflater.finish();
            byte[] packed = new byte[text.length + 1000];
            return Arrays.copyOf(packed, deflater.deflate(packed));
        }
    }

    static ByteBuffer buffer(Random random, int size) {
        return (random.nextBoolean() ? ByteBuffer.allocate(size + 3) : ByteBuffer.allocateDirect(size + 3)).position(3);
    }

    static int size(Random random) {
        return random.nextInt(new int[] {2, 20, 3000, 300_000}[random.nextInt(4)]);
    }

    /** Goes on to the end of the stream or of the input, and checks that nothing is written past the output. */
    static byte[] inflated(Inflater inflater, byte[] packed, Random random) throws DataFormatException {
        var all = new ByteArrayOutputStream();
        for (int fed = 0; !inflater.finished(); ) {
            if (inflater.needsDictionary()) {
                check(inflater.getAdler() == adler(DICTIONARY), "the dictionary's checksum");
                inflater.setDictionary(buffer(random, 99).put(DICTIONARY).flip().position(3));
            } else if (inflater.needsInput()) {
                int count = Math.min(size(random), packed.length - fed);
                inflater.setInput(buffer(random, count).put(packed, fed, count).position(3));
                fed += count;
            }
            byte[] piece = new byte[size(random)];
            Arrays.fill(piece, UNTOUCHED);
            ByteBuffer output = buffer(random, piece.length).put(piece).position(3);
            int count = inflater.inflate(output);
            output.get(3, piece);
            for (int i = count; i < piece.length; i++) check(piece[i] == UNTOUCHED, "the bytes past the output");
            all.write(piece, 0, count);
            boolean hasStopped = count < piece.length && !inflater.needsDictionary() && !inflater.finished();
            check(!hasStopped || inflater.needsInput(), "stopping early");
            if (hasStopped && fed == packed.length) break;
        }
        return all.toByteArray();
    }

    static int adler(byte[] bytes) {
        var sum = new Adler32();
        sum.update(bytes);
        return (int) sum.getValue();
    }

    static void check(boolean holds, String what) {
        if (!holds) throw new AssertionError(what);
    }

    static void roundTrips() throws DataFormatException {
        var random = new Random(1);
        Inflater[] reused = {new Inflater(false), new Inflater(true)};
        for (int round = 0; round < 120; round++) {
            boolean isRaw = round % 2 == 1, hasDictionary = round % 3 == 0;
            byte[] text = text(random, size(random)), packed = deflated(text, round % 10, isRaw, hasDictionary);
            Inflater inflater = reused[round % 2];
            inflater.reset();
            if (isRaw && hasDictionary) inflater.setDictionary(DICTIONARY);
            check(Arrays.equals(text, inflated(inflater, Arrays.copyOf(packed, packed.length + 9), new Random(round))), "the text");
            check(inflater.getBytesRead() == packed.length && inflater.getBytesWritten() == text.length, "the counts");
            check(isRaw || inflater.getAdler() == adler(text), "the checksum");
            check(inflater.inflate(new byte[9]) == 0 && inflater.finished(), "going on after the end");
        }
        System.out.println("round trips are right; a raw stream's checksum is " + reused[1].getAdler());
    }

    static String outcome(Inflater inflater, byte[] output) {
        try {
            inflater.inflate(output);
            return inflater.finished() ? "finished" : inflater.needsDictionary() ? "needs a dictionary" : "unfinished";
        } catch (DataFormatException e) {
            return e.getMessage();
        }
    }

    /** The streams are given, since deflating gives other bytes with another zlib. */
    static void damage(String name, String base64) {
        byte[] packed = Base64.getDecoder().decode(base64);
        var outcomes = new TreeMap<String, Integer>();
        long outputs = 0;
        for (int bit = 0; bit < 8 * packed.length; bit++) {
            byte[] damaged = packed.clone(), output = new byte[5000];
            damaged[bit / 8] ^= (byte) (1 << bit % 8);
            try (var inflater = new Inflater()) {
                inflater.setInput(damaged);
                outcomes.merge(outcome(inflater, output) + ", then " + outcome(inflater, output), 1, Integer::sum);
                outputs = outputs * 31 + Arrays.hashCode(output) + inflater.getBytesWritten();
            }
        }
        System.out.println(name + ": " + outputs);
        outcomes.forEach((outcome, count) -> System.out.println("  " + count + " " + outcome));
    }

    static void dictionaries() throws DataFormatException {
        try (var inflater = new Inflater()) {
            for (String when : List.of("unasked", "wrong")) {
                try {
                    inflater.setDictionary(new byte[5]);
                } catch (IllegalArgumentException e) {
                    System.out.println(when + " dictionary: " + e);
                }
                inflater.setInput(deflated(DICTIONARY, 9, false, true));
                inflater.inflate(new byte[99]);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        roundTrips();
        dictionaries();
        damage("stored", "eAEBCwD0/3N0b3JlZCB0ZXh0GxkEdw==");
        damage("fixed codes", "eNpLTEpOBCOFtMyK1BQICQBVsQfT");
        damage("own codes", "eNodjYENADAIwl7hNeD/H6yYLItQ0I4l1ZZbK0Zg6pf0C1pfTZ1ADgwxqIgPY1PsseupUkKatc5v+/5MeJgDpL/YC+5x4gD6YjOO");
    }
}
