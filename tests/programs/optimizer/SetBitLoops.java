// Loops over the set bits of a word, in each usual spelling, with words of every density and arrays that are too short.
// record with: -Xint
import java.util.*;

public class SetBitLoops {
    static final Random RANDOM = new Random(5);

    static final class Sink {
        int[] items;
        int size;
    }

    static int toInts(long[] words, int[] out, int count) {
        for (int i = 0; i < words.length; i++) {
            for (long word = words[i]; word != 0; word &= word - 1) out[count++] = 64 * i + Long.numberOfTrailingZeros(word);
        }
        return count;
    }

    static int toChars(long[] words, char[] out, int count) {
        for (int i = 0; i < words.length; i++) {
            long word = words[i];
            while (word != 0) {
                long bit = word & -word;
                out[count++] = (char) (i * 64 + Long.bitCount(bit - 1));
                word ^= bit;
            }
        }
        return count;
    }

    static int toBytes(long[] words, byte[] out, int count) {
        for (long word : words) {
            while (word != 0) {
                int at = Long.numberOfTrailingZeros(word);
                out[count++] = (byte) (at * 5);
                word &= ~(1L << at);
            }
        }
        return count;
    }

    static int toLongsAndDoubles(long[] words, long[] out, double[] halves, int count) {
        for (long whole : words) {
            for (int word = (int) whole; word != 0; count++) {
                int at = Integer.numberOfTrailingZeros(word);
                out[count + 1] = whole + at;
                halves[count] = at > 9 ? at * 0.5 : -1;
                word ^= 1 << at;
            }
        }
        return count;
    }

    static int evenForEmpty(long[] words, int[] out, int count) {
        for (long word : words) {
            do out[count++] = Long.numberOfTrailingZeros(word);
            while ((word &= word - 1) != 0);
        }
        return count;
    }

    static int gaps(long[] words, int[] from, int[] out, int count) {
        for (long word : words) {
            for (; word != 0; word -= Long.lowestOneBit(word), count++) out[count + 1] = from[count] + Long.numberOfTrailingZeros(word);
        }
        return count;
    }

    static int intoSink(long[] words, Sink sink) {
        for (long word : words) {
            for (; word != 0; word &= word - 1) sink.items[sink.size++] = Long.numberOfTrailingZeros(word);
        }
        return sink.size;
    }

    static int sums(long[] words) {
        int sum = 0, most = -1, last = -7;
        for (long word : words) {
            for (long rest = word; rest != 0; rest &= rest - 1) {
                sum += 3 * Long.numberOfTrailingZeros(rest);
                most = Math.max(most, Long.numberOfTrailingZeros(rest) ^ 21);
            }
            for (long rest = word; rest != 0; rest &= rest - 1) last = Long.numberOfTrailingZeros(rest);
            for (long rest = word; rest != 0; rest &= rest - 1) sum ^= (int) (rest >> 20);
            sum += most + last;
        }
        return sum;
    }

    static int spellings(long word) {
        long bit = 1L << Long.numberOfTrailingZeros(word);
        return Arrays.hashCode(new long[] {word ^ bit, word - bit, word & ~bit, Long.numberOfTrailingZeros(word & -word)});
    }

    static long word(int round) {
        long word = RANDOM.nextLong();
        return switch (RANDOM.nextInt(round < 3000 ? 5 : 9)) {
            case 0 -> 0;
            case 1, 2, 3 -> word & RANDOM.nextLong() & RANDOM.nextLong();
            case 4, 5 -> word;
            case 6 -> -1L >>> word;
            case 7 -> -1L << word;
            default -> Long.MIN_VALUE;
        };
    }

    static int outcome(java.util.function.IntSupplier action) {
        try {
            return action.getAsInt();
        } catch (ArrayIndexOutOfBoundsException e) {
            return e.getMessage().hashCode();
        } catch (NullPointerException e) {
            return -1;
        }
    }

    public static void main(String[] args) {
        long[] hashes = new long[9];
        for (int round = 0; round < 9000; round++) {
            int now = round, start = round > 8000 && round % 50 == 0 ? -1 : round % 3;
            long[] words = new long[round > 7000 ? round % 4 : 12];
            Arrays.setAll(words, i -> word(now));
            int needed = Arrays.stream(words).mapToInt(Long::bitCount).sum() + 2;
            int length = round < 5000 ? needed + 20 : Math.max(0, needed - round % 3 - (round < 6000 ? -3 : RANDOM.nextInt(3)));
            int[] ints = new int[length], more = RANDOM.ints(length).toArray(), other = round > 4000 && round % 5 == 0 ? more : ints;
            char[] chars = new char[length];
            byte[] bytes = new byte[length];
            long[] longs = new long[length];
            double[] halves = new double[length];
            Sink sink = new Sink();
            sink.items = round > 8500 && round % 7 == 0 ? null : new int[length];
            int[] results = {
                outcome(() -> toInts(words, now > 8500 && now % 7 == 0 ? null : ints, start)) + Arrays.hashCode(ints),
                outcome(() -> toChars(words, chars, start)) + Arrays.hashCode(chars),
                outcome(() -> toBytes(words, bytes, start)) + Arrays.hashCode(bytes),
                outcome(() -> toLongsAndDoubles(words, longs, halves, start)) + Arrays.hashCode(longs) + Arrays.hashCode(halves),
                outcome(() -> evenForEmpty(words, ints, start)) + Arrays.hashCode(ints),
                outcome(() -> gaps(words, more, other, start)) + Arrays.hashCode(other),
                outcome(() -> intoSink(words, sink)) + Arrays.hashCode(sink.items) + sink.size,
                sums(words),
                spellings(word(round)),
            };
            Arrays.setAll(hashes, i -> hashes[i] * 31 + results[i]);
        }
        System.out.println(Arrays.toString(hashes));
    }
}
