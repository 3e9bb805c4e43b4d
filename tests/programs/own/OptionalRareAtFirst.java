// flags: --enable-preview -Xbatch
// jdk: 28
// modes: default
import java.lang.management.ManagementFactory;
import java.util.Optional;

/**
 * An Optional that is mostly empty during warm-up (a ray tracer starts with the sky) and mostly present for the rest of the run.
 * The whole chain is inlined, so no Double should be boxed on the path that was rare at first.
 */
public class OptionalRareAtFirst {
    value record Quote(double price, long size) {}

    static double priceOf(Optional<Quote> quote) {
        return quote.map(Quote::price).orElse(1e9);
    }

    static double sum(Optional<Quote>[] quotes) {
        double sum = 0;
        for (Optional<Quote> quote : quotes) sum += priceOf(quote);
        return sum;
    }

    @SuppressWarnings("unchecked")
    static Optional<Quote>[] quotes(int oneIn) {
        Optional<Quote>[] quotes = new Optional[1000];
        for (int i = 0; i < quotes.length; i++) quotes[i] = i % oneIn == 0 ? Optional.of(new Quote(i, i)) : Optional.empty();
        return quotes;
    }

    public static void main(String[] args) {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        Optional<Quote>[] early = quotes(30), late = quotes(1);
        double total = 0;
        for (int i = 0; i < 20_000; i++) total += sum(early);
        long least = Long.MAX_VALUE;
        for (int round = 0; round < 30; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 1000; i++) total += sum(late);
            least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
        }
        System.out.println(total + ", bytes for each element: " + least / 1_000_000);
    }
}
