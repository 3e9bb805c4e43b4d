// A box keeps its identity when optimized code holds only its number, and then takes a path that it has never seen.
import java.util.*;

public class BoxIdentity {
    static Object kept;

    static int merged(Integer given, int i, boolean rare) {
        Integer chosen = i % 2 == 0 ? given : Integer.valueOf(1000 + i);
        return rare ? (chosen == given ? -1 : -2) : chosen;
    }

    static int stored(int i, boolean rare) {
        Integer made = 1000 + i;
        kept = made;
        Integer chosen = i % 2 == 0 ? made : Integer.valueOf(2000 + i);
        return rare ? (chosen == kept ? -1 : -2) : chosen;
    }

    static long summed(int count, boolean rare) {
        Long sum = 0L;
        for (int i = 0; i < count; i++) sum += i;
        return rare ? (sum == Long.valueOf(sum.longValue()) ? -1 : -2) : sum;
    }

    public static void main(String[] args) {
        Integer given = 5000;
        long total = 0;
        for (int i = 0; i < 300_000; i++) total += merged(given, i, false) + stored(i, false) + summed(i % 30, false);
        System.out.println(total);
        System.out.println(List.of(merged(given, 0, true), stored(0, true), summed(5, true), summed(100, true)));
    }
}
