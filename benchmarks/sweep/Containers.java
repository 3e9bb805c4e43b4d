// Collections, streams and arrays.
import static java.util.stream.Collectors.*;

import java.lang.foreign.*;
import java.nio.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.stream.*;

public final class Containers {
    private static final int[] INTS = new Random(1).ints(10_000, 0, 1 << 20).toArray();
    private static final List<Integer> NUMBERS = Arrays.stream(INTS).boxed().collect(toList());
    private static final List<String> WORDS = NUMBERS.stream().map(x -> Integer.toString(x % 3000, 36)).toList();
    private static final List<?>[] KEPT = new List<?>[64];
    private static final ByteBuffer ON_HEAP = ByteBuffer.allocate(80_000), DIRECT = ByteBuffer.allocateDirect(80_000);

    private static long count(Map<Integer, Integer> map) {
        for (Integer x : NUMBERS) map.merge(x % 2000, 1, Integer::sum);
        long sum = 0;
        for (var entry : map.entrySet()) sum += entry.getKey() * entry.getValue();
        return sum;
    }

    private static long drain(Queue<Integer> queue) {
        long sum = 0;
        queue.addAll(NUMBERS);
        while (!queue.isEmpty()) sum = sum * 3 + queue.poll();
        return sum;
    }

    private static long roundTrip(ByteBuffer buffer) {
        buffer.clear();
        for (int x : INTS) buffer.putInt(x).putShort((short) x).put((byte) x);
        long sum = 0;
        for (buffer.flip(); buffer.hasRemaining(); ) sum += buffer.getInt() + buffer.getShort() + buffer.get();
        return sum;
    }

    public static long hashMap() { return count(new HashMap<>()); }
    public static long linkedHashMap() { return count(new LinkedHashMap<>()); }
    public static long treeMap() { return count(new TreeMap<>()); }
    public static long concurrentMap() { return count(new ConcurrentHashMap<>()); }
    public static long skipListMap() { return count(new ConcurrentSkipListMap<>()); }
    public static long hashtable() { return count(new Hashtable<>()); }
    public static long arrayDeque() { return drain(new ArrayDeque<>()); }
    public static long linkedList() { return drain(new LinkedList<>()); }
    public static long priorityQueue() { return drain(new PriorityQueue<>()); }
    public static long concurrentQueue() { return drain(new ConcurrentLinkedQueue<>()); }
    public static long heapBuffer() { return roundTrip(ON_HEAP); }
    public static long directBuffer() { return roundTrip(DIRECT); }
    public static long immutableSets() { Set<String> set = Set.copyOf(WORDS); return WORDS.stream().filter(set::contains).count(); }
    public static long listCopies() { long s = 0; for (int i = 0; i < 2000; i++) s += (KEPT[i & 63] = new ArrayList<>(NUMBERS.subList(i, i + 20))).size(); return s; }
    public static long listInserts() { var list = new ArrayList<Integer>(); for (int i = 0; i < 2000; i++) list.add(i / 2, i); return list.get(9); }
    public static long sortInts() { int[] copy = INTS.clone(); Arrays.sort(copy); return copy[99]; }
    public static long sortWords() { var copy = new ArrayList<>(WORDS); Collections.sort(copy); return copy.get(99).hashCode(); }
    public static long sortByKeys() { return WORDS.stream().sorted(Comparator.comparingInt(String::length).thenComparing(String::hashCode)).toList().get(99).hashCode(); }
    public static long bitSets() { BitSet set = new BitSet(); for (int x : INTS) set.set(x); return set.stream().sum() + set.cardinality(); }
    public static long streamSum() { return NUMBERS.stream().filter(x -> x % 3 == 0).mapToLong(x -> (long) x * x).sum(); }
    public static long streamRanges() { return IntStream.range(0, 100).flatMap(i -> IntStream.range(0, 100).map(j -> i * j)).sum(); }
    public static long streamGroups() { return WORDS.stream().collect(groupingBy(String::length, counting())).hashCode(); }
    public static long streamDistinct() { return WORDS.stream().distinct().map(String::toUpperCase).collect(joining(",")).length(); }
    public static long streamShort() { long s = 0; for (int x : INTS) s += Stream.of(x, x + 1, x + 2).filter(y -> y % 3 == 0).findFirst().orElse(0); return s; }
    public static long streamWindows() { return NUMBERS.stream().gather(Gatherers.windowSliding(4)).mapToLong(List::getLast).sum(); }
    public static long optionals() { long s = 0; for (String w : WORDS) s += Optional.of(w).filter(x -> x.length() > 2).map(String::hashCode).orElse(1); return s; }
    public static long atomics() { var sum = new AtomicLong(); for (int x : INTS) sum.accumulateAndGet(x, Long::sum); return sum.get(); }
    public static long adders() { var sum = new LongAdder(); for (int x : INTS) sum.add(x); return sum.sum(); }
    public static long randomNumbers() { var random = new SplittableRandom(1); double s = 0; for (int i = 0; i < 10_000; i++) s += random.nextGaussian() + random.nextInt(77); return (long) s; }

    public static long futures() {
        var first = new CompletableFuture<Integer>();
        var last = first;
        for (int i = 0; i < 2000; i++) last = last.thenApply(x -> x + 1).thenCompose(CompletableFuture::completedFuture);
        first.complete(0);
        return last.join();
    }

    public static long segments() {
        long sum = 0;
        for (int round = 0; round < 100; round++) {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment segment = arena.allocate(ValueLayout.JAVA_INT, 500);
                for (long i = 0; i < 500; i++) segment.setAtIndex(ValueLayout.JAVA_INT, i, (int) i);
                for (long i = 0; i < 500; i++) sum += segment.getAtIndex(ValueLayout.JAVA_INT, i);
            }
        }
        return sum;
    }
}
