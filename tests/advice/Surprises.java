import java.util.Objects;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Advice on methods that keep being deoptimized. */
public class Surprises {
    static final int ROUNDS = 1, PHASES = 14, TRIPS = 20_000;

    /** Each phase is long enough for the method to be optimized again. */
    static long inPhases(IntUnaryOperator method) {
        long sum = 0;
        for (int phase = -1; phase < PHASES; phase++) {
            for (int i = 0; i < TRIPS; i++) sum += method.applyAsInt(i == 0 ? phase : -1);
        }
        return sum;
    }

    static class ExceptionsCase {
        // advice: Test for the case, in place of catching its exception
        static int surprised(int phase) {
            int sum = 0;
            try { sum += 99 / (phase - 0); } catch (ArithmeticException e) { }
            try { sum += 99 / (phase - 1); } catch (ArithmeticException e) { }
            try { sum += 99 / (phase - 2); } catch (ArithmeticException e) { }
            try { sum += 99 / (phase - 3); } catch (ArithmeticException e) { }
            try { sum += 99 / (phase - 4); } catch (ArithmeticException e) { }
            try { sum += 99 / (phase - 5); } catch (ArithmeticException e) { }
            try { sum += 99 / (phase - 6); } catch (ArithmeticException e) { }
            try { sum += 99 / (phase - 7); } catch (ArithmeticException e) { }
            try { sum += 99 / (phase - 8); } catch (ArithmeticException e) { }
            try { sum += 99 / (phase - 9); } catch (ArithmeticException e) { }
            try { sum += 99 / (phase - 10); } catch (ArithmeticException e) { }
            try { sum += 99 / (phase - 11); } catch (ArithmeticException e) { }
            try { sum += 99 / (phase - 12); } catch (ArithmeticException e) { }
            try { sum += 99 / (phase - 13); } catch (ArithmeticException e) { }
            return sum;
        }

        static long flawed() {
            return inPhases(ExceptionsCase::surprised);
        }

        // followed
        static int prepared(int phase) {
            int sum = 0;
            for (int k = 0; k < PHASES; k++) if (phase != k) sum += 99 / (phase - k);
            return sum;
        }

        static long mended() {
            return inPhases(ExceptionsCase::prepared);
        }
    }

    static class NewPathsCase {
        // advice: Let the method meet its usual cases early
        static int surprised(int phase) {
            int sum = 0;
            if (phase == 0) sum += 1;
            if (phase == 1) sum += 2;
            if (phase == 2) sum += 5;
            if (phase == 3) sum += 10;
            if (phase == 4) sum += 17;
            if (phase == 5) sum += 26;
            if (phase == 6) sum += 37;
            if (phase == 7) sum += 50;
            if (phase == 8) sum += 65;
            if (phase == 9) sum += 82;
            if (phase == 10) sum += 101;
            if (phase == 11) sum += 122;
            if (phase == 12) sum += 145;
            if (phase == 13) sum += 170;
            return sum;
        }

        static long flawed() {
            return inPhases(NewPathsCase::surprised);
        }

        // followed
        static int prepared(int phase) {
            int sum = 0;
            if (phase == 0) sum += 1;
            if (phase == 1) sum += 2;
            if (phase == 2) sum += 5;
            if (phase == 3) sum += 10;
            if (phase == 4) sum += 17;
            if (phase == 5) sum += 26;
            if (phase == 6) sum += 37;
            if (phase == 7) sum += 50;
            if (phase == 8) sum += 65;
            if (phase == 9) sum += 82;
            if (phase == 10) sum += 101;
            if (phase == 11) sum += 122;
            if (phase == 12) sum += 145;
            if (phase == 13) sum += 170;
            return sum;
        }

        static long mended() {
            for (int phase = 0; phase < PHASES; phase++) prepared(phase);
            return inPhases(NewPathsCase::prepared);
        }
    }

    static class LateClassesCase {
        // advice: Use them once before the hot code runs
        static class Late0 { static int number = 0; }
        static class Late1 { static int number = 1; }
        static class Late2 { static int number = 2; }
        static class Late3 { static int number = 3; }
        static class Late4 { static int number = 4; }
        static class Late5 { static int number = 5; }
        static class Late6 { static int number = 6; }
        static class Late7 { static int number = 7; }
        static class Late8 { static int number = 8; }
        static class Late9 { static int number = 9; }
        static class Late10 { static int number = 10; }
        static class Late11 { static int number = 11; }
        static class Late12 { static int number = 12; }
        static class Late13 { static int number = 13; }

        static int surprised(int phase) {
            int sum = 0;
            if (phase >= 0) sum += switch (phase) {
                case 0 -> Late0.number;
                case 1 -> Late1.number;
                case 2 -> Late2.number;
                case 3 -> Late3.number;
                case 4 -> Late4.number;
                case 5 -> Late5.number;
                case 6 -> Late6.number;
                case 7 -> Late7.number;
                case 8 -> Late8.number;
                case 9 -> Late9.number;
                case 10 -> Late10.number;
                case 11 -> Late11.number;
                case 12 -> Late12.number;
                case 13 -> Late13.number;
                default -> 0;
            };
            return sum;
        }

        static long flawed() {
            return inPhases(LateClassesCase::surprised);
        }

        // followed
        static class Early0 { static int number = 0; }
        static class Early1 { static int number = 1; }
        static class Early2 { static int number = 2; }
        static class Early3 { static int number = 3; }
        static class Early4 { static int number = 4; }
        static class Early5 { static int number = 5; }
        static class Early6 { static int number = 6; }
        static class Early7 { static int number = 7; }
        static class Early8 { static int number = 8; }
        static class Early9 { static int number = 9; }
        static class Early10 { static int number = 10; }
        static class Early11 { static int number = 11; }
        static class Early12 { static int number = 12; }
        static class Early13 { static int number = 13; }

        static int prepared(int phase) {
            int sum = 0;
            if (phase >= 0) sum += switch (phase) {
                case 0 -> Early0.number;
                case 1 -> Early1.number;
                case 2 -> Early2.number;
                case 3 -> Early3.number;
                case 4 -> Early4.number;
                case 5 -> Early5.number;
                case 6 -> Early6.number;
                case 7 -> Early7.number;
                case 8 -> Early8.number;
                case 9 -> Early9.number;
                case 10 -> Early10.number;
                case 11 -> Early11.number;
                case 12 -> Early12.number;
                case 13 -> Early13.number;
                default -> 0;
            };
            return sum;
        }

        static long mended() {
            for (int phase = 0; phase < PHASES; phase++) prepared(phase);
            return inPhases(LateClassesCase::prepared);
        }
    }

    static class LoopBoundsCase {
        // advice: Keep the loop's bounds within its arrays
        static final int[] DATA = IntStream.range(0, 16).map(k -> k == 9 ? 0 : 1).toArray(), ENDS = IntStream.range(0, 16).map(k -> k == 0 ? 99 : 12).toArray();

        static int surprised(int phase) {
            int sum = 0;
            for (int k = 0, end = ENDS[(phase & 15 ^ 0) & 15]; k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = ENDS[(phase & 15 ^ 1) & 15]; k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = ENDS[(phase & 15 ^ 2) & 15]; k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = ENDS[(phase & 15 ^ 3) & 15]; k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = ENDS[(phase & 15 ^ 4) & 15]; k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = ENDS[(phase & 15 ^ 5) & 15]; k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = ENDS[(phase & 15 ^ 6) & 15]; k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = ENDS[(phase & 15 ^ 7) & 15]; k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = ENDS[(phase & 15 ^ 8) & 15]; k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = ENDS[(phase & 15 ^ 9) & 15]; k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = ENDS[(phase & 15 ^ 10) & 15]; k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = ENDS[(phase & 15 ^ 11) & 15]; k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = ENDS[(phase & 15 ^ 12) & 15]; k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = ENDS[(phase & 15 ^ 13) & 15]; k < end && DATA[k] != 0; k++) sum++;
            return sum;
        }

        static long flawed() {
            return inPhases(LoopBoundsCase::surprised);
        }

        // followed
        static int prepared(int phase) {
            int sum = 0;
            for (int k = 0, end = Math.min(ENDS[(phase & 15 ^ 0) & 15], DATA.length); k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = Math.min(ENDS[(phase & 15 ^ 1) & 15], DATA.length); k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = Math.min(ENDS[(phase & 15 ^ 2) & 15], DATA.length); k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = Math.min(ENDS[(phase & 15 ^ 3) & 15], DATA.length); k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = Math.min(ENDS[(phase & 15 ^ 4) & 15], DATA.length); k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = Math.min(ENDS[(phase & 15 ^ 5) & 15], DATA.length); k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = Math.min(ENDS[(phase & 15 ^ 6) & 15], DATA.length); k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = Math.min(ENDS[(phase & 15 ^ 7) & 15], DATA.length); k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = Math.min(ENDS[(phase & 15 ^ 8) & 15], DATA.length); k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = Math.min(ENDS[(phase & 15 ^ 9) & 15], DATA.length); k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = Math.min(ENDS[(phase & 15 ^ 10) & 15], DATA.length); k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = Math.min(ENDS[(phase & 15 ^ 11) & 15], DATA.length); k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = Math.min(ENDS[(phase & 15 ^ 12) & 15], DATA.length); k < end && DATA[k] != 0; k++) sum++;
            for (int k = 0, end = Math.min(ENDS[(phase & 15 ^ 13) & 15], DATA.length); k < end && DATA[k] != 0; k++) sum++;
            return sum;
        }

        static long mended() {
            return inPhases(LoopBoundsCase::prepared);
        }
    }

    static class LeftToBaselineCase {
        // advice: Keep that case out of the hot method
        static final Object[] LOCKS = {new Object(), Optional.empty()};

        static int surprised(int phase) {
            int sum = 0;
            try { synchronized (LOCKS[~phase >>> 31]) { sum++; } } catch (IdentityException e) { }
            return sum;
        }

        static long flawed() {
            return inPhases(LeftToBaselineCase::surprised);
        }

        // followed
        static int prepared(int phase) {
            int sum = 0;
            Object lock = LOCKS[~phase >>> 31];
            if (Objects.hasIdentity(lock)) synchronized (lock) { sum++; }
            return sum;
        }

        static long mended() {
            return inPhases(LeftToBaselineCase::prepared);
        }
    }


    // end
    public static void main(String[] args) throws Exception {
        for (Class<?> each : Surprises.class.getDeclaredClasses()) {
            if (each.getDeclaredMethods().length == 0 || !each.getSimpleName().endsWith("Case")) continue;
            for (int round = 0; round < ROUNDS; round++) {
                Object flawed = each.getDeclaredMethod("flawed").invoke(null), mended = each.getDeclaredMethod("mended").invoke(null);
                assert flawed.equals(mended) : each;
            }
        }
    }
}
