// A busy call tests for all the classes of a small family. Those that join it later must be called too.
import java.lang.reflect.Proxy;
import java.util.Arrays;

public class FamilyOfReceivers {
    public interface Rule { long apply(long n); }
    static class Add implements Rule { public long apply(long n) { return n + 7; } }
    static class AddTwice extends Add { public long apply(long n) { return super.apply(n) + 7; } }
    static class Inheriting extends Add {}
    record Times(long factor) implements Rule { public long apply(long n) { return n * factor; } }
    record Divide(long divisor) implements Rule { public long apply(long n) { return n / divisor; } }
    static class Late extends Inheriting { public long apply(long n) { return ~n; } }

    static Rule[] rules = new Rule[1000];

    static String run() {
        long n = 1;
        try {
            for (Rule rule : rules) n = rule.apply(n);
        } catch (RuntimeException e) {
            return e.getClass().getSimpleName() + " after " + n;
        }
        return "" + n;
    }

    public static void main(String[] args) throws Exception {
        Rule[] family = {new Add(), new AddTwice(), new Inheriting(), new Times(31), new Divide(3)};
        Arrays.setAll(rules, i -> family[i * i / 7 % 5]);
        for (int stage = 0; stage < 5; stage++) {
            for (int i = 0; i < 600; i++) run();
            rules[500 - stage] = switch (stage) {
                case 0 -> (Rule) Class.forName("FamilyOfReceivers$Late").getDeclaredConstructor().newInstance();
                case 1 -> n -> n << 1;
                case 2 -> (Rule) Proxy.newProxyInstance(Rule.class.getClassLoader(), new Class<?>[] {Rule.class}, (_, _, it) -> -(long) it[0]);
                case 3 -> new Divide(0);
                default -> null;
            };
            System.out.println(run());
        }
    }
}
