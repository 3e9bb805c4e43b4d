/** Advice on calls. */
public class Calls {
    static final int ROUNDS = 3, TRIPS = 400_000;

    value record Point(long x, long y) {}
    value record Size(long width, long height) {}

    static class LongMethodCase {
        // advice: Move its rare cases into methods of their own
        static long whole(int n) {
            if (n % 50_000 == 0) {
                String.format("%d %d %d %d %d %d %d %d %d %d%n", n, n, n, n, n, n, n, n, n, n);
                String.format("%d %d %d %d %d %d %d %d %d %d%n", n, n, n, n, n, n, n, n, n, n);
                String.format("%d %d %d %d %d %d %d %d %d %d%n", n, n, n, n, n, n, n, n, n, n);
                String.format("%d %d %d %d %d %d %d %d %d %d%n", n, n, n, n, n, n, n, n, n, n);
            }
            return n * 3L;
        }

        static long flawed() {
            long sum = 0;
            for (int i = 0; i < TRIPS; i++) sum += whole(i);
            return sum;
        }

        // followed
        static long split(int n) {
            if (n % 50_000 == 0) whole(n);
            return n * 3L;
        }

        static long mended() {
            long sum = 0;
            for (int i = 0; i < TRIPS; i++) sum += split(i);
            return sum;
        }
    }

    static class ParameterCase {
        // advice: Declare the parameter as Point.
        static long loose(int depth, Object point) {
            if (point instanceof Size size) return depth == 0 ? size.width : loose(depth - 1, new Size(size.width, depth));
            return depth == 0 ? ((Point) point).x : 1 + loose(depth - 1, new Point(((Point) point).x + 1, 1));
        }

        static long flawed() {
            long sum = 0;
            // The first class that is passed needs no declaration.
            for (int i = 0; i < TRIPS / 2; i++) sum += loose(12, new Size(0, i));
            for (int i = 0; i < TRIPS / 2; i++) sum += loose(12, new Point(i, 1));
            return sum;
        }

        // followed
        static long exact(int depth, Point point) {
            return depth == 0 ? point.x : 1 + exact(depth - 1, new Point(point.x + 1, 1));
        }

        static long mended() {
            long sum = 0;
            for (int i = 0; i < TRIPS / 2; i++) sum += exact(12, new Point(i, 1));
            return sum;
        }
    }

    static class ResultCase {
        // advice: Declare the result as Point.
        static Object loose(int n, int depth) {
            return new Point(depth == 0 ? n : ((Point) loose(n, depth - 1)).x + 1, 1);
        }

        static long flawed() {
            long sum = 0;
            for (int i = 0; i < TRIPS / 2; i++) sum += ((Point) loose(i, 12)).x;
            return sum;
        }

        // followed
        static Point exact(int n, int depth) {
            return new Point(depth == 0 ? n : exact(n, depth - 1).x + 1, 1);
        }

        static long mended() {
            long sum = 0;
            for (int i = 0; i < TRIPS / 2; i++) sum += exact(i, 12).x;
            return sum;
        }
    }

    interface Step { long of(int n); }

    record Times2() implements Step { public long of(int n) { return n * 2L; } }
    record Times3() implements Step { public long of(int n) { return n * 3L; } }
    record Times4() implements Step { public long of(int n) { return n * 4L; } }
    record Times5() implements Step { public long of(int n) { return n * 5L; } }
    record Times6() implements Step { public long of(int n) { return n * 6L; } }
    record Times7() implements Step { public long of(int n) { return n * 7L; } }
    record Times8() implements Step { public long of(int n) { return n * 8L; } }
    record Times9() implements Step { public long of(int n) { return n * 9L; } }

    static class ManyReceiversCase {
        // advice: give each class a loop of its own
        static long flawed() {
            Step[] steps = {new Times2(), new Times3(), new Times4(), new Times5(), new Times6(), new Times7(), new Times8(), new Times9()};
            long sum = 0;
            for (int i = 0; i < TRIPS; i++) for (Step step : steps) sum += step.of(i);
            return sum;
        }

        // followed
        static long mended() {
            long sum = 0;
            Step step2 = new Times2();
            for (int i = 0; i < TRIPS; i++) sum += step2.of(i);
            Step step3 = new Times3();
            for (int i = 0; i < TRIPS; i++) sum += step3.of(i);
            Step step4 = new Times4();
            for (int i = 0; i < TRIPS; i++) sum += step4.of(i);
            Step step5 = new Times5();
            for (int i = 0; i < TRIPS; i++) sum += step5.of(i);
            Step step6 = new Times6();
            for (int i = 0; i < TRIPS; i++) sum += step6.of(i);
            Step step7 = new Times7();
            for (int i = 0; i < TRIPS; i++) sum += step7.of(i);
            Step step8 = new Times8();
            for (int i = 0; i < TRIPS; i++) sum += step8.of(i);
            Step step9 = new Times9();
            for (int i = 0; i < TRIPS; i++) sum += step9.of(i);
            return sum;
        }
    }


    interface Note { long of(int n); }

    record Do() implements Note { public long of(int n) { return n + 1L; } }
    record Re() implements Note { public long of(int n) { return n - 2L; } }
    record Mi() implements Note { public long of(int n) { return n * 3L; } }
    record Fa() implements Note { public long of(int n) { return n ^ 4L; } }
    record So() implements Note { public long of(int n) { return n | 5L; } }

    /** All of a small family is inlined, so there is nothing to find. */
    static class FewReceiversCase {
        static long flawed() {
            Note[] notes = {new Do(), new Re(), new Mi(), new Fa(), new So()};
            long sum = 0;
            for (int i = 0; i < 4 * TRIPS; i++) sum += notes[i % 5].of(i);
            return sum;
        }

        static long mended() {
            return flawed();
        }
    }

    /** What has never run does not count, so there is nothing to find. */
    static class UnusedCodeCase {
        static long whole(int n) {
            if (n < 0) {
                System.out.printf("%d %d %d %d %d %d %d %d %d %d%n", n, n, n, n, n, n, n, n, n, n);
                System.out.printf("%d %d %d %d %d %d %d %d %d %d%n", n, n, n, n, n, n, n, n, n, n);
                System.out.printf("%d %d %d %d %d %d %d %d %d %d%n", n, n, n, n, n, n, n, n, n, n);
                System.out.printf("%d %d %d %d %d %d %d %d %d %d%n", n, n, n, n, n, n, n, n, n, n);
            }
            return n * 3L;
        }

        static long flawed() {
            long sum = 0;
            for (int i = 0; i < TRIPS; i++) sum += whole(i);
            return sum;
        }

        static long mended() {
            return flawed();
        }
    }

    // end
    public static void main(String[] args) throws Exception {
        for (Class<?> each : Calls.class.getDeclaredClasses()) {
            if (each.getDeclaredMethods().length == 0 || !each.getSimpleName().endsWith("Case")) continue;
            for (int round = 0; round < ROUNDS; round++) {
                Object flawed = each.getDeclaredMethod("flawed").invoke(null), mended = each.getDeclaredMethod("mended").invoke(null);
                assert flawed.equals(mended) : each;
            }
        }
    }
}
