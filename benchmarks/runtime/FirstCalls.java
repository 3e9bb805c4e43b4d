// Code that runs once: defines a class with 100,000 bytes of bytecode, and calls each of its thousand methods.
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.invoke.MethodHandles;
import java.util.function.LongSupplier;

public final class FirstCalls implements LongSupplier {
    private static final int METHODS = 1000, STEPS = 7, PUBLIC_STATIC = ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC;
    private static final ClassDesc COLD = ClassDesc.of("Cold"), INTEGER = ClassDesc.of("java.lang.Integer");
    private static final MethodTypeDesc INT_TO_INT = MethodTypeDesc.of(CD_int, CD_int);

    private final byte[] classFile = ClassFile.of().build(COLD, cold -> {
        for (int i = 0; i < METHODS; i++) cold.withMethodBody("m" + i, INT_TO_INT, PUBLIC_STATIC, FirstCalls::steps);
        cold.withMethodBody("callAll", INT_TO_INT, PUBLIC_STATIC, code -> {
            code.iload(0);
            for (int i = 0; i < METHODS; i++) code.invokestatic(COLD, "m" + i, INT_TO_INT);
            code.ireturn();
        });
    });

    /** Each step is {@code if (x >= 0) x = Integer.reverseBytes(x); x += step + 1;}, in 14 bytes. */
    private static void steps(CodeBuilder code) {
        for (int step = 0; step < STEPS; step++) {
            Label skip = code.newLabel();
            code.iload(0).iflt(skip).iload(0).invokestatic(INTEGER, "reverseBytes", INT_TO_INT).istore(0).labelBinding(skip);
            code.iload(0).bipush(step + 1).iadd().istore(0);
        }
        code.iload(0).ireturn();
    }

    @Override
    public long getAsLong() {
        try {
            Class<?> cold = MethodHandles.lookup().defineHiddenClass(classFile, true).lookupClass();
            return (int) cold.getMethod("callAll", int.class).invoke(null, 1);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
