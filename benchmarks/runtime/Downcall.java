// A million calls of C's abs.
import java.lang.foreign.*;
import java.lang.invoke.*;
import java.util.function.LongSupplier;

@SuppressWarnings("restricted")
public final class Downcall implements LongSupplier {
    private static final Linker LINKER = Linker.nativeLinker();
    private static final FunctionDescriptor INT_TO_INT = FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.JAVA_INT);
    private static final MethodHandle ABS = LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow("abs"), INT_TO_INT);

    @Override
    public long getAsLong() {
        try {
            long sum = 0;
            for (int i = 0; i < 1_000_000; i++) sum += (int) ABS.invokeExact(-i);
            return sum;
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }
}
