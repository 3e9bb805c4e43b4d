// jdk: 28
// flags: --enable-preview -Xbatch -XX:+IgnoreUnrecognizedVMOptions -XX:+StressStoreFences -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,*Span::<init>
// A value gets its fields from a constructor that is not inlined, in a method with several rounds of escape analysis.
public class CalledConstructor {
    value record Span(long start, long end) {}

    static class Total { long sum; }

    static long lengths(int count) {
        Total total = new Total();
        for (int i = 0; i < count; i++) {
            Span span = new Span(i, 3L * i + 1);
            total.sum += span.end() - span.start();
        }
        return total.sum;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 30_000; i++) sum += lengths(i % 7);
        System.out.println(sum);
    }
}
