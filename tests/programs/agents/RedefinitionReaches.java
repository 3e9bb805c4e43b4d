// flags: -agentpath:./libRedefinitionReaches.so -Xbatch --enable-native-access=ALL-UNNAMED
// record with: -Xint
import static java.lang.invoke.MethodType.methodType;

import java.lang.annotation.*;
import java.lang.classfile.*;
import java.lang.classfile.attribute.RuntimeVisibleAnnotationsAttribute;
import java.lang.constant.ClassDesc;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.IntSupplier;

/** A new version of a class reaches every way to call it, and leaves intact what was taken from the old one. */
public class RedefinitionReaches {
    interface Face {
        default int byDefault() { return 1000; }
    }

    static class Subject implements Face {
        static final IntSupplier LAMBDA = () -> 1000;
        final int made;

        Subject() { made = 1000; }

        static int statically() { return 1000; }

        int virtually() { return 1000; }

        static String across(Semaphore gate) {
            int before = statically();
            gate.acquireUninterruptibly();
            return before + " before, " + statically() + " after, and its own " + Integer.valueOf(1000);
        }
    }

    static final class Heir extends Subject {}

    static final Subject HEIR = new Heir();
    static final MethodHandle STATIC, VIRTUAL, CONSTRUCTOR;
    static final Method REFLECTED;
    static final IntSupplier REFERENCE = Subject::statically;

    static {
        try {
            STATIC = MethodHandles.lookup().findStatic(Subject.class, "statically", methodType(int.class));
            VIRTUAL = MethodHandles.lookup().findVirtual(Subject.class, "virtually", methodType(int.class)).bindTo(HEIR);
            CONSTRUCTOR = MethodHandles.lookup().findConstructor(Subject.class, methodType(void.class));
            REFLECTED = Subject.class.getDeclaredMethod("virtually");
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static native void retransform(Class<?>[] classes);

    static int[] everyWay() throws Exception {
        try {
            return new int[] {Subject.statically(), HEIR.virtually(), ((Face) HEIR).byDefault(), new Heir().made, Subject.LAMBDA.getAsInt(), REFERENCE.getAsInt(),
                (int) STATIC.invokeExact(), (int) VIRTUAL.invokeExact(), ((Subject) CONSTRUCTOR.invokeExact()).made, (int) REFLECTED.invoke(HEIR)};
        } catch (Throwable e) {
            throw new Exception(e);
        }
    }

    static void changeTo(int number) {
        for (Class<?> each : List.of(Subject.class, Face.class)) Agent.redefine(each, ClassBytes.edited(each, ClassBytes.replacing(1000, number)));
    }

    static void calls() throws Exception {
        for (Thread.Builder kind : Agent.bothKinds()) {
            Hold hold = Hold.spinning(kind, () -> { Hold.here(); return everyWay(); });
            changeTo(Agent.kind(kind).length());
            System.out.println("in a running " + Agent.kind(kind) + " thread: " + Arrays.toString((int[]) hold.finish()));
        }
    }

    static void parkedVirtualThreads() throws Exception {
        changeTo(1);
        var gate = new Semaphore(20_000);
        while (gate.availablePermits() > 0) Subject.across(gate);
        Thread thread = Agent.start(Thread.ofVirtual(), "parked", () -> System.out.println("a parked virtual thread: " + Subject.across(gate)));
        Agent.await("parking", () -> thread.getState() == Thread.State.WAITING);
        Agent.suspend(thread);
        for (int number = 2; number <= 4; number++) {
            changeTo(number);
            System.gc();
        }
        System.out.println("its stack: " + Arrays.stream(thread.getStackTrace()).anyMatch(frame -> frame.getMethodName().equals("across")));
        gate.release();
        Agent.resume(thread);
        thread.join();
    }

    static int seed = 0x1234;

    static List<Object> intrinsics() {
        return List.of(Integer.reverse(seed), Long.reverse(seed), Math.copySign(2f, -seed));
    }

    static void jdkClasses() throws Exception {
        Hold.warm(RedefinitionReaches::intrinsics);
        System.out.println("intrinsics " + intrinsics());
        Agent.redefine(Integer.class, ClassBytes.edited(Integer.class, ClassBytes.withBody("reverse(I)I", code -> code.iconst_1().ireturn())));
        Agent.redefine(Long.class, ClassBytes.edited(Long.class, ClassBytes.withBody("reverse(J)J", code -> code.lconst_1().lreturn())));
        Agent.redefine(Math.class, ClassBytes.edited(Math.class, ClassBytes.withBody("copySign(FF)F", code -> code.fconst_1().freturn())));
        System.out.println("redefined " + intrinsics());
        Hold.warm(RedefinitionReaches::intrinsics);
        System.out.println("and hot again " + intrinsics());
        for (Class<?> each : List.of(Integer.class, Long.class, Math.class)) Agent.redefine(each, ClassBytes.of(each));
        System.out.println("restored " + intrinsics());
        retransform(new Class<?>[] {Object.class, String.class, Class.class, Thread.class, System.class, Throwable.class, Arrays.class, MethodHandle.class,
            java.lang.ref.Reference.class, java.util.concurrent.ConcurrentHashMap.class, Class.forName("java.lang.VirtualThread")});
        Hold.warm(RedefinitionReaches::everyWay);
        Agent.start(Thread.ofVirtual(), "after", () -> { Thread.sleep(1); System.out.println("the core is retransformed: " + Arrays.toString(everyWay())); }).join();
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.TYPE, ElementType.METHOD, ElementType.FIELD, ElementType.PARAMETER})
    @interface Note {
        String value() default "by default";
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface OnType {
        long value();
    }

    @Note("of the class")
    static class Annotated {
        @Note("of the field") int field;

        @Note("of the method")
        @OnType(1L << 40) List<String> method(@Note("of the parameter") int parameter) { throw new IllegalStateException("thrown"); }
    }

    static void reflection() throws Exception {
        // Annotations are parsed on first use, so that must come after the change.
        Method method = Annotated.class.getDeclaredMethod("method", int.class), element = Note.class.getMethod("value");
        var field = Annotated.class.getDeclaredField("field");
        Throwable thrown = null;
        try {
            new Annotated().method(0);
        } catch (IllegalStateException e) {
            thrown = e;
        }
        var note = java.lang.classfile.Annotation.of(ClassDesc.of(Note.class.getName()), AnnotationElement.ofString("value", "new, of the class"));
        ClassTransform shifting = ClassTransform.ofStateful(() -> new ClassTransform() {
            @Override
            public void atStart(ClassBuilder builder) {
                for (int i = 0; i < 40; i++) builder.constantPool().intEntry(i);
            }

            @Override
            public void accept(ClassBuilder builder, ClassElement element) { builder.with(element); }
        });
        Agent.redefine(Annotated.class, ClassBytes.edited(Annotated.class, ClassTransform.endHandler(c -> c.with(RuntimeVisibleAnnotationsAttribute.of(note))).andThen(shifting)));
        Agent.redefine(Note.class, ClassBytes.edited(Note.class, shifting));
        System.gc();
        for (Method each : List.of(method, Annotated.class.getDeclaredMethod("method", int.class))) {
            System.out.println(each.getAnnotation(Note.class).value() + ", " + ((Note) each.getParameterAnnotations()[0][0]).value() + ", "
                    + each.getAnnotatedReturnType().getAnnotation(OnType.class).value() + ", " + each.getGenericReturnType());
        }
        System.out.println(field.getAnnotation(Note.class).value() + ", " + element.getDefaultValue() + ", " + Annotated.class.getAnnotation(Note.class).value());
        System.out.println("an earlier exception was thrown in " + thrown.getStackTrace()[0].getMethodName());
    }

    public static void main(String[] args) throws Exception {
        calls();
        parkedVirtualThreads();
        reflection();
        jdkClasses();
    }
}
