// flags: -XX:+UnlockDiagnosticVMOptions -XX:-AbortVMOnCompilationFailure
// Legal code that javac never writes: a loop that takes more monitors than the method has instructions for, which the
// optimizer leaves alone, and operands whose kind depends on the path.
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;
import java.lang.classfile.*;
import java.lang.classfile.attribute.*;
import java.lang.classfile.attribute.StackMapFrameInfo.*;
import java.lang.constant.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.function.*;

public class UnusualBytecode extends ClassLoader {
    static final ClassDesc OBJECTS = CD_Object.arrayType(), RUNNABLE = ClassDesc.of("java.lang.Runnable");

    static Method define(StackMapsOption maps, MethodTypeDesc type, Consumer<CodeBuilder> code) {
        byte[] file = ClassFile.of(maps).build(ClassDesc.of("Made"), c -> c.withVersion(65, 0).withFlags(ACC_PUBLIC)
                .withMethodBody("run", type, ACC_PUBLIC | ACC_STATIC, code));
        return new UnusualBytecode().defineClass("Made", file, 0, file.length).getDeclaredMethods()[0];
    }

    static void forEach(CodeBuilder b, int array, Consumer<CodeBuilder> action) {
        Label done = b.newLabel(), again = b.iconst_0().istore(3).newBoundLabel();
        b.iload(3).aload(array).arraylength().if_icmpge(done).aload(array).iload(3).aaload();
        action.accept(b);
        b.iinc(3, 1).goto_(again).labelBinding(done);
    }

    static long held(Object[] locks) { return Arrays.stream(locks).filter(Thread::holdsLock).count(); }

    static void monitors() throws Exception {
        Method run = define(StackMapsOption.GENERATE_STACK_MAPS, MethodTypeDesc.of(CD_void, OBJECTS, RUNNABLE, OBJECTS), b -> {
            forEach(b, 0, CodeBuilder::monitorenter);
            b.aload(1).invokeinterface(RUNNABLE, "run", MTD_void);
            forEach(b, 2, CodeBuilder::monitorexit);
            b.return_();
        });
        Object[] locks = new Object[40];
        Arrays.setAll(locks, i -> i % 10 == 9 ? locks[0] : new Object[3]);
        List<Object> shuffled = new ArrayList<>(List.of(locks));
        Collections.shuffle(shuffled, new Random(1));
        Runnable look = () -> { Thread.yield(); System.gc(); System.out.print("holds " + held(locks) + ", "); };
        for (List<Object> exits : List.of(List.of(locks), List.of(locks).reversed(), shuffled, shuffled.subList(0, 30))) {
            try { run.invoke(null, locks, look, exits.toArray()); } catch (InvocationTargetException e) { System.out.print(e.getCause().getClass().getSimpleName() + ", "); }
            System.out.println("then " + held(locks));
        }
    }

    /** Leaves an int or a string on the stack, in turns, under a loop that calls out. */
    static void mixedOperands() throws Exception {
        Method run = define(StackMapsOption.DROP_STACK_MAPS, MethodTypeDesc.of(CD_int, CD_int, RUNNABLE), b -> {
            Label even = b.newLabel(), loop = b.newLabel();
            b.iload(0).iconst_1().iand().ifeq(even).ldc("text").goto_(loop);
            b.labelBinding(even).ldc(0x7654321);
            b.labelBinding(loop).aload(1).invokeinterface(RUNNABLE, "run", MTD_void);
            b.iinc(0, 3).iload(0).bipush(7).iand().ifne(loop).iload(0).ireturn();
            List<VerificationTypeInfo> locals = List.of(SimpleVerificationTypeInfo.INTEGER, ObjectVerificationTypeInfo.of(RUNNABLE));
            b.with(StackMapTableAttribute.of(List.of(StackMapFrameInfo.of(even, locals, List.of()),
                    StackMapFrameInfo.of(loop, locals, List.of(SimpleVerificationTypeInfo.TOP)))));
        });
        int[] calls = {0};
        Runnable churn = () -> { if (calls[0]++ % 30_000 < 4) System.gc(); };
        long sum = 0;
        for (int i = 0; i < 20_000; i++) sum += (int) run.invoke(null, i, churn);
        System.out.println("mixed operands " + sum);
    }

    public static void main(String[] args) throws Exception {
        monitors();
        Thread.startVirtualThread(() -> { try { monitors(); } catch (Exception e) { System.out.println(e); } }).join();
        mixedOperands();
    }
}
