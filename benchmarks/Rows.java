import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;

/**
 * Times the small benchmarks of one class in turn: its public static methods, each of which does one round of work and
 * returns a checksum. They share a VM, and so the profiles of the library, as the parts of a real program do.
 *
 * <p>Prints a line for each: its name, the checksum, and the mean round's nanoseconds after warm-up. A fourth argument
 * is a pattern for the names.
 */
public final class Rows {
    public static void main(String[] args) throws ReflectiveOperationException {
        Method[] methods = Class.forName(args[0]).getDeclaredMethods();
        Arrays.sort(methods, Comparator.comparing(Method::getName));
        for (Method method : methods) {
            if (Modifier.isPublic(method.getModifiers()) && (args.length < 4 || method.getName().matches(args[3]))) {
                long checksum = (long) method.invoke(null);
                meanRound(method, checksum, Double.parseDouble(args[1]));
                System.out.println(method.getName() + " " + checksum + " " + meanRound(method, checksum, Double.parseDouble(args[2])));
            }
        }
    }

    private static long meanRound(Method method, long checksum, double seconds) throws ReflectiveOperationException {
        long start = System.nanoTime(), rounds = 0, elapsed;
        do {
            if ((long) method.invoke(null) != checksum) {
                throw new AssertionError("the checksum of " + method.getName() + " has changed");
            }
            rounds++;
            elapsed = System.nanoTime() - start;
        } while (elapsed < seconds * 1e9);
        return elapsed / rounds;
    }
}
