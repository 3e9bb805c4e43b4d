import java.util.function.LongSupplier;

/**
 * The code that is debugged and redefined. What lets the debugger know the right results:
 * <ul>
 * <li>Each method of this class that takes a seed is a pure function of it, so it may start again or return early.
 * <li>A local whose name {@link Facts} knows has the value that is given there.
 * <li>Some seed reaches each line.
 * </ul>
 */
final class Work {
    static final Object SHARED = new Object();

    /*value*/ record Span(int from, long to) {}

    /*value*/ record Route(Span span, double cost) {}

    static final class Box {
        int width;
        long area;
        Span span;

        Box(int seed) {
            width = seed + 1;
            area = 3L * seed;
            span = new Span(seed, seed + 10L);
        }
    }

    static final class Refusal extends RuntimeException {
        private static final long serialVersionUID = 1;
        final int code;

        Refusal(int code) {
            super(null, null, false, code % 4 == 0);
            this.code = code;
        }
    }

    static final class Versioned implements LongSupplier {
        @Override
        public long getAsLong() {
            return Edition.VERSION;
        }
    }

    static int version() {
        return Edition.VERSION;
    }

    static long all(int seed) {
        long wide = seed * 0x1_0000_0001L;
        long sum = objects(seed) + 3 * values(seed);
        sum += 5 * locks(seed) + 7 * exceptions(seed);
        sum += (long) fraction(seed) + loop(seed) + nested(seed & 3);
        sum += captured(seed) + yielding(seed);
        return sum ^ wide;
    }

    static int mix(int seed) {
        int mixed = Edition.STYLE == 0 ? seed * 33 : Edition.STYLE == 1 ? (seed << 5) + seed : seed * 100_033 - seed * 100_000;
        return mixed ^ mixed >>> 3;
    }

    static double fraction(int seed) {
        double half = seed / 2.0;
        float quarter = seed / 4f;
        return half * mix(seed) + quarter;
    }

    static long objects(int seed) {
        Box box = new Box(seed);
        int[] pair = {seed, -seed};
        Box tally = new Box(0);
        // The callee changes an object that this frame shares with it.
        new Adder(tally).add(mix(seed));
        long sum = weigh(seed, box, box.span, seed * 0x1_0000_0001L, seed / 2.0);
        return sum + tally.area + box.width + pair[0] * 3L + pair[1];
    }

    record Adder(Box tally) {
        void add(int amount) {
            tally.area += amount;
        }
    }

    static long weigh(int seed, Box box, Span span, long wide, double half) {
        long sum = box.area + span.to() + mix(seed);
        return Edition.STYLE == 1 ? (long) half + wide + sum : sum + wide + (long) half;
    }

    static Span spanOf(int seed) {
        Span span = new Span(seed, seed + 10L);
        return span;
    }

    static long values(int seed) {
        Span span = spanOf(seed);
        Route route = new Route(span, seed / 2.0);
        Span[] spans = {span, new Span(mix(seed), 1)};
        long sum = weigh(seed, new Box(seed), route.span(), seed * 0x1_0000_0001L, route.cost());
        return sum + spans[seed & 1].from() + span.to() + (route.span().equals(span) ? 1 : 0);
    }

    static long locks(int seed) {
        Box box = new Box(seed);
        long sum;
        synchronized (box) {
            int holdsBox = seed;
            sum = mix(holdsBox) + shared(seed);
        }
        return sum + box.width + classLocked(seed);
    }

    static long shared(int seed) {
        long sum = 1;
        synchronized (SHARED) {
            sum += mix(seed);
        }
        return sum;
    }

    static synchronized long classLocked(int seed) {
        return mix(seed) * 2L;
    }

    static long refusing(int seed) {
        Box box = new Box(seed);
        if (seed % 3 == 0) {
            throw new Refusal(seed);
        }
        return box.area + mix(seed);
    }

    static long exceptions(int seed) {
        Span span = spanOf(seed);
        long sum = 1;
        try {
            sum += refusing(seed);
        } catch (Refusal refusal) {
            sum += refusal.code;
        }
        return sum + span.to();
    }

    static long loop(int seed) {
        Box box = new Box(seed);
        long sum = 0;
        for (int i = 0; i < 6; i++) {
            sum = Edition.STYLE == 2 ? (sum << 5) - sum : sum * 31;
            sum += box.width + mix(i);
        }
        return sum;
    }

    static long nested(int seed) {
        Span span = spanOf(seed);
        return seed == 0 ? 1 : nested(seed - 1) * 3 + span.to();
    }

    static long captured(int seed) {
        String text = "seed " + seed;
        LongSupplier later = () -> mix(seed) + text.length();
        return later.getAsLong();
    }

    /** A virtual thread leaves its carrier here, with these frames on its stack. */
    static long yielding(int seed) {
        Box box = new Box(seed);
        Span span = spanOf(seed);
        if (seed % 16 == 0) {
            Thread.yield();
        }
        return box.area + span.to() + mix(seed);
    }
}
