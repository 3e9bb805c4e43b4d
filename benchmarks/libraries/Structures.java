// Other people's collections, caches and streams.
// needs: com.github.ben-manes.caffeine:caffeine:3.3.1
// needs: org.roaringbitmap:RoaringBitmap:1.6.30
// needs: it.unimi.dsi:fastutil:8.5.19
// needs: org.jgrapht:jgrapht-core:1.5.3
// needs: io.reactivex.rxjava3:rxjava:3.1.12
// needs: org.scala-lang:scala-library:2.13.18
import com.github.benmanes.caffeine.cache.*;
import io.reactivex.rxjava3.core.Flowable;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import java.util.Random;
import java.util.stream.IntStream;
import org.jgrapht.alg.shortestpath.DijkstraShortestPath;
import org.jgrapht.graph.*;
import org.roaringbitmap.RoaringBitmap;

public final class Structures {
    private static final Random RANDOM = new Random(1);
    private static final int VERTICES = 3000;
    private static final int[] KEYS = RANDOM.ints(20_000, 0, VERTICES).toArray();
    private static final Cache<Integer, Integer> CACHE = Caffeine.newBuilder().executor(Runnable::run).maximumSize(1000).build();
    private static final RoaringBitmap[] SETS = IntStream.range(0, 14)
            .mapToObj(i -> RoaringBitmap.bitmapOfUnordered(RANDOM.ints(2000 << i % 7, 0, 1 << 20).toArray()))
            .toArray(RoaringBitmap[]::new);
    private static final DirectedWeightedPseudograph<Integer, DefaultWeightedEdge> GRAPH = new DirectedWeightedPseudograph<>(DefaultWeightedEdge.class);

    static {
        IntStream.range(0, VERTICES).forEach(GRAPH::addVertex);
        for (int i = 0; i < KEYS.length; i++) GRAPH.setEdgeWeight(GRAPH.addEdge(i % VERTICES, KEYS[i]), RANDOM.nextInt(1, 100));
    }

    public static long caffeine() {
        long sum = 0;
        for (int key : KEYS) sum += CACHE.get(key, missing -> missing * 2);
        return sum;
    }

    public static long roaring() {
        long sum = 0;
        for (int i = 1; i < SETS.length; i++) {
            sum += RoaringBitmap.and(SETS[i], SETS[i - 1]).toArray().length + RoaringBitmap.or(SETS[i], SETS[i - 1]).getCardinality();
        }
        return sum;
    }

    public static long fastutil() {
        var counts = new Int2IntOpenHashMap();
        for (int key : KEYS) counts.addTo(key, 1);
        return counts.hashCode();
    }

    public static long jgrapht() {
        return (long) new DijkstraShortestPath<>(GRAPH).getPaths(0).getWeight(77);
    }

    public static long rxjava() {
        return Flowable.range(0, 20_000).filter(x -> x % 2 == 0).concatMap(x -> Flowable.just(x, x + 1)).reduce(0L, Long::sum).blockingGet();
    }

    @SuppressWarnings("unchecked")
    public static long scalaMap() {
        scala.collection.immutable.Map<Integer, Integer> map = scala.collection.immutable.HashMap$.MODULE$.empty();
        for (int i = 0; i < KEYS.length; i++) map = map.updated(KEYS[i], i);
        return map.size();
    }
}
