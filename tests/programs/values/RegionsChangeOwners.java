// flags: --enable-preview -Xmn2m
// Many threads store wide values in the same places, in every way, while collections keep making those places free again.
import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

public class RegionsChangeOwners {
    sealed interface Case permits Triple, Pair {
        boolean isWhole();
    }

    value record Triple(long a, long b, long c) implements Case {
        Triple(long all) { this(all, all, all); }
        public boolean isWhole() { return a == b && b == c; }
    }

    value record Pair(long a, long b) implements Case {
        public boolean isWhole() { return a == ~b; }
    }

    /** As a field it lies in two cache lines, so that the stores of two threads interleave easily. */
    value record Wide(long a, long b, long c, long d, long e, long f, long g) {
        Wide(long all) { this(all, all, all, all, all, all, all); }
    }

    static final class Holder {
        Wide wide = new Wide(0);
        Case either = new Triple(0);
    }

    static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(Triple[].class);
    static final AtomicLong TORN = new AtomicLong();
    static final Triple[] TRIPLES = new Triple[200], COUNTERS = {new Triple(0), new Triple(0)};
    static final Case[] CASES = new Case[300];
    static final Holder[] HOLDERS = new Holder[40];
    static volatile Object garbage;

    static Case caseOf(long number) { return number % 3 == 0 ? new Pair(number, ~number) : new Triple(number); }

    static void check(Case value) {
        if (!value.isWhole()) TORN.incrementAndGet();
    }

    /** Threads stay at one place for a while, so that they meet there. */
    static int place(int length) { return (int) (System.nanoTime() >> 16 & 0xffff) * 37 % length; }

    static void race(String name, int threads, int steps, LongConsumer step) throws InterruptedException {
        List<Thread> all = new ArrayList<>();
        for (long id = 0; id < threads; id++) {
            long first = id << 32;
            all.add(Thread.ofPlatform().start(() -> {
                for (int i = 0; i < steps; i++) {
                    step.accept(first + i);
                    if (threads < 10 && i % 64 == 0) garbage = new byte[8000];
                }
            }));
        }
        for (Thread thread : all) thread.join();
        System.out.println(name + ": " + TORN.getAndSet(0) + " torn");
    }

    static void storeElements(long number) {
        int at = place(TRIPLES.length);
        for (int i = 0; i < 8; i++) {
            check(TRIPLES[at]);
            TRIPLES[at] = new Triple(number + i);
        }
    }

    public static void main(String[] args) throws Exception {
        Arrays.setAll(TRIPLES, Triple::new);
        Arrays.setAll(CASES, RegionsChangeOwners::caseOf);
        Arrays.setAll(HOLDERS, _ -> new Holder());
        race("elements", 4, 40_000, RegionsChangeOwners::storeElements);
        race("more threads than can be owners", 300, 20, RegionsChangeOwners::storeElements);
        race("tagged elements", 3, 40_000, number -> {
            int at = place(CASES.length);
            for (int i = 0; i < 8; i++) {
                check(CASES[at]);
                CASES[at] = caseOf(number + i);
            }
        });
        race("fields", 3, 20_000, number -> {
            Holder holder = HOLDERS[place(HOLDERS.length)];
            for (int i = 0; i < 50; i++) {
                Wide wide = holder.wide;
                check(new Triple(wide.a, wide.d, wide.g));
                check(holder.either);
                holder.wide = new Wide(number + i);
                holder.either = caseOf(number + i);
            }
        });
        race("copies beside stores", 3, 10_000, number -> {
            storeElements(number);
            System.arraycopy(TRIPLES, (int) (number >> 32), TRIPLES, 3, 150);
            System.arraycopy(CASES, 5, CASES, (int) (number >> 32), 100);
            check(CASES[(int) number % 100]);
        });
        race("counting beside stores", 3, 10_000, number -> {
            COUNTERS[1] = new Triple(number);
            Triple seen;
            do seen = (Triple) ELEMENT.getVolatile(COUNTERS, 0);
            while (!ELEMENT.compareAndSet(COUNTERS, 0, seen, new Triple(seen.a + 1)));
        });
        System.out.println(COUNTERS[0]);
    }
}
