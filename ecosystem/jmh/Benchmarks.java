package trial;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.*;

@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class Benchmarks {
    private final Map<String, Integer> lengths = new HashMap<>();
    private final String[] keys = new String[100];

    @Setup
    public void fill() {
        for (int i = 0; i < keys.length; i++) {
            keys[i] = "key" + i * i;
            lengths.put(keys[i], keys[i].length());
        }
    }

    @Benchmark
    public int lookUp() {
        int sum = 0;
        for (String key : keys) {
            sum += lengths.get(key);
        }
        return sum;
    }

    /** Only JMH's blackhole keeps the array from being optimized away. */
    @Benchmark
    public long[] allocate() {
        return new long[] {keys.length, 2, 3};
    }
}
