// A million downcalls, each straight into an upcall of Math.abs.
import java.lang.foreign.*;
import java.lang.invoke.*;
import java.util.function.LongSupplier;

@SuppressWarnings("restricted")
public final class Upcall implements LongSupplier {
    private static final Linker LINKER = Linker.nativeLinker();
    private static final FunctionDescriptor INT_TO_INT = FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.JAVA_INT);
    private static final MethodHandle ABS = LINKER.downcallHandle(absStub(), INT_TO_INT);

    private static MemorySegment absStub() {
        try {
            MethodHandle abs = MethodHandles.lookup().findStatic(Math.class, "abs", INT_TO_INT.toMethodType());
            return LINKER.upcallStub(abs, INT_TO_INT, Arena.global());
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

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
