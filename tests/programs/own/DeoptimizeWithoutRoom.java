// modes: default
// flags: -Xbatch -XX:CompileThreshold=200
// With the code space full, a frame that must leave optimized code throws an error, and works again once there is room.
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.constant.*;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

public class DeoptimizeWithoutRoom extends ClassLoader {
    static Class<?> define(byte[] bytes) { return new DeoptimizeWithoutRoom().defineClass("Bulk", bytes, 0, bytes.length); }

    /** Each array access makes far more machine code than it has bytecode. */
    static void accesses(CodeBuilder code, int count) {
        code.iconst_1().newarray(TypeKind.INT).iconst_0();
        for (int i = 0; i < count; i++) code.dup2().iaload().pop();
        code.pop2();
    }

    static byte[] filler(int count) {
        return ClassFile.of().build(ClassDesc.of("Bulk"), c -> c.withMethodBody(CLASS_INIT_NAME, MTD_void, ClassFile.ACC_STATIC, code -> {
            accesses(code, count);
            code.return_();
        }));
    }

    /** Returns its argument, by a long way unless that is zero. */
    static byte[] identity() {
        return ClassFile.of().build(ClassDesc.of("Bulk"), c -> c.withFlags(ClassFile.ACC_PUBLIC).withInterfaceSymbols(ClassDesc.of(IntUnaryOperator.class.getName()))
                .withMethodBody(INIT_NAME, MTD_void, ClassFile.ACC_PUBLIC, code -> code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_())
                .withMethodBody("applyAsInt", MethodTypeDesc.of(CD_int, CD_int), ClassFile.ACC_PUBLIC,
                        code -> code.iload(1).ifThen(rare -> accesses(rare, 2500)).iload(1).ireturn()));
    }

    static int refusals(IntUnaryOperator[] operators) {
        int refused = 0;
        for (IntUnaryOperator operator : operators) {
            try {
                if (operator.applyAsInt(7) != 7) throw new AssertionError("a wrong result");
            } catch (OutOfMemoryError e) {
                refused++;
            }
        }
        return refused;
    }

    public static void main(String[] args) throws Exception {
        byte[] identity = identity(), filler = filler(20_000);
        IntUnaryOperator[] operators = new IntUnaryOperator[80];
        for (int i = 0; i < operators.length; i++) operators[i] = (IntUnaryOperator) define(identity).getConstructor().newInstance();
        for (int round = 0; round < 2000; round++) for (IntUnaryOperator operator : operators) operator.applyAsInt(0);
        refusals(new IntUnaryOperator[0]);

        List<Class<?>> kept = new ArrayList<>();
        try {
            while (true) kept.add(Class.forName("Bulk", true, define(filler).getClassLoader()));
        } catch (OutOfMemoryError e) {
            int refused = refusals(operators);
            kept.clear();
            System.gc();
            System.out.println("some went on: " + (refused < operators.length) + ", some threw: " + (refused > 0));
        }
        System.out.println(refusals(operators) + " throw once there is room");
    }
}
