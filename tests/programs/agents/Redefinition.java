// flags: -agentpath:./libRedefinition.so --enable-native-access=ALL-UNNAMED
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.*;
import java.lang.classfile.attribute.*;
import java.lang.constant.ClassDesc;
import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.Arrays;

/** Redefinition and retransformation from C: each refusal, obsolete methods, breakpoints, and what each hook is shown. */
public class Redefinition {
    static class Parent {}

    static class Subject extends Parent implements Cloneable {
        int first, second;

        static String text() { return "marker 0"; }

        static String held() {
            Hold.here();
            return "marker 0";
        }

        private static void unused() {}
    }

    static class Other {
        static String text() { return "other"; }
    }

    static class Unlinked {
        static final String TEXT = String.valueOf((Object) "before");
    }

    record Point(int x) {}

    sealed interface Closed permits Only {}

    record Only() implements Closed {}

    static native String redefineBoth(Class<?> a, byte[] forA, Class<?> b, byte[] forB);
    static native void frame(Thread thread, int depth, Class<?> holder);
    static native void remember(Class<?> holder);
    static native String callRemembered(Class<?> holder);
    static native void reportBreakpoints();
    static native void hook(boolean retransforms, int mode);
    static native String retransform(Class<?> subject);

    static final int PASS = 0, INCREMENT = 1, GARBAGE = 2;

    static void attempt(String title, Class<?> old, byte[] bytes) {
        String error = Agent.tryToRedefine(old, bytes);
        System.out.println(title + ": " + (error == null ? "accepted" : error));
    }

    static void attempt(String title, ClassTransform change) {
        attempt(title, Subject.class, ClassBytes.edited(Subject.class, change));
    }

    static ClassTransform without(String member) {
        return ClassTransform.dropping(e -> e instanceof FieldModel f && f.fieldName().equalsString(member)
                || e instanceof MethodModel m && m.methodName().equalsString(member));
    }

    static ClassTransform then(java.util.function.Consumer<ClassBuilder> addition) {
        return ClassTransform.endHandler(addition);
    }

    static void refusals() throws Exception {
        byte[] bytes = ClassBytes.of(Subject.class), future = bytes.clone();
        future[7] = 120;
        attempt("the same", Subject.class, bytes);
        attempt("cut short", Subject.class, Arrays.copyOf(bytes, bytes.length - 3));
        attempt("with bytes left over", Subject.class, Arrays.copyOf(bytes, bytes.length + 3));
        attempt("a future version", Subject.class, future);
        attempt("another class", Subject.class, ClassBytes.of(Other.class));
        attempt("an array", int[].class, bytes);
        attempt("a primitive", int.class, bytes);
        byte[] plain = ClassFile.of().build(ClassDesc.of("Hidden"), builder -> {});
        attempt("a hidden class", MethodHandles.lookup().defineHiddenClass(plain, true).lookupClass(), plain);
        attempt("unverifiable", ClassBytes.withBody("text()Ljava/lang/String;", code -> code.iconst_0().areturn()));
        attempt("another superclass", then(c -> c.withSuperclass(CD_Object)));
        attempt("itself as superclass", then(c -> c.withSuperclass(ClassDesc.of(Subject.class.getName()))));
        attempt("an absent superclass", then(c -> c.withSuperclass(ClassDesc.of("Absent"))));
        attempt("no interface", then(c -> c.withInterfaceSymbols()));
        attempt("abstract", then(c -> c.withFlags(ClassFile.ACC_ABSTRACT | ClassFile.ACC_SUPER)));
        attempt("a field more", then(c -> c.withField("third", CD_int, ClassFile.ACC_STATIC)));
        attempt("a field less", without("second"));
        attempt("fields in another order", without("first").andThen(then(c -> c.withField("first", CD_int, 0))));
        attempt("a field's type", without("second").andThen(then(c -> c.withField("second", CD_long, 0))));
        attempt("a field's modifiers", without("second").andThen(then(c -> c.withField("second", CD_int, ClassFile.ACC_VOLATILE))));
        int privateStatic = ClassFile.ACC_PRIVATE | ClassFile.ACC_STATIC;
        attempt("a private method more", then(c -> c.withMethodBody("extra", MTD_void, privateStatic, CodeBuilder::return_)));
        attempt("a private method less", without("unused"));
        attempt("a method's modifiers", without("unused").andThen(then(c -> c.withMethodBody("unused", MTD_void, ClassFile.ACC_STATIC, CodeBuilder::return_))));
        attempt("a method made native", without("unused").andThen(then(c -> c.withMethod("unused", MTD_void, privateStatic | ClassFile.ACC_NATIVE, m -> {}))));
        attempt("no nest host", ClassTransform.dropping(e -> e instanceof NestHostAttribute));
        attempt("no nest members", Redefinition.class, ClassBytes.edited(Redefinition.class, ClassTransform.dropping(e -> e instanceof NestMembersAttribute)));
        attempt("no record", Point.class, ClassBytes.edited(Point.class, ClassTransform.dropping(e -> e instanceof RecordAttribute)));
        attempt("not sealed", Closed.class, ClassBytes.edited(Closed.class, ClassTransform.dropping(e -> e instanceof PermittedSubclassesAttribute)));

        var methods = new ArrayList<MethodModel>();
        attempt("methods in another order", ClassTransform.dropping(e -> e instanceof MethodModel m && methods.add(m)).andThen(then(c -> methods.reversed().forEach(c::with))));
        attempt("another source file", then(c -> c.with(SourceFileAttribute.of("Elsewhere.java"))));
        System.out.println("one of two is refused: " + redefineBoth(Other.class, ClassBytes.edited(Other.class, ClassBytes.replacing("other", "changed")),
                Subject.class, ClassBytes.edited(Subject.class, without("unused"))) + ", so " + Other.text());
        System.out.println("two at once: " + redefineBoth(Other.class, ClassBytes.edited(Other.class, ClassBytes.replacing("other", "changed")),
                Subject.class, marked("both")) + ", so " + Other.text() + " and " + Subject.text());
        Agent.redefine(Unlinked.class, ClassBytes.edited(Unlinked.class, ClassBytes.replacing("before", "after")));
        System.out.println("a class that was not yet initialized: " + Unlinked.TEXT);
    }

    static byte[] marked(String text) {
        return ClassBytes.edited(Subject.class, ClassBytes.replacing("marker 0", text));
    }

    static void oldFrames(Thread.Builder kind) throws Exception {
        Agent.redefine(Subject.class, marked("old"));
        remember(Subject.class);
        Hold hold = Hold.suspended(kind, Subject::held);
        int depth = Agent.depthOf(hold.thread, "held");
        frame(hold.thread, depth, Subject.class);
        Agent.redefine(Subject.class, marked("new"));
        System.gc();
        frame(hold.thread, depth, Subject.class);
        System.out.println("the frame gives " + hold.finish() + ", and a method id from before " + callRemembered(Subject.class));

        // A debugger's hot swap: the frame is dropped, and starts again in the new code.
        hold = Hold.atBreakpoint(kind, Subject.class, "held", 1, () -> Subject.held());
        Agent.redefine(Subject.class, marked("swapped"));
        System.out.println("pop " + Agent.popFrame(hold.thread) + ", then " + hold.finish());
    }

    static void breakpoints() {
        reportBreakpoints();
        Agent.breakpoint(Subject.class, "text", 0, true);
        Subject.text();
        Agent.redefine(Subject.class, ClassBytes.of(Subject.class));
        System.out.println("redefinition clears breakpoints: " + Subject.text());
        Agent.breakpoint(Subject.class, "text", 0, true);
        Subject.text();
        Agent.breakpoint(Subject.class, "text", 0, false);
    }

    static class Hooked {
        static String text() { return "marker 0"; }
    }

    static void hooks() {
        hook(true, INCREMENT);
        hook(false, INCREMENT);
        System.out.println("loaded: " + Hooked.text());
        for (int i = 0; i < 2; i++) System.out.println("retransformed: " + retransform(Hooked.class) + " " + Hooked.text());
        hook(true, GARBAGE);
        System.out.println("to garbage: " + retransform(Hooked.class) + " " + Hooked.text());
        hook(true, PASS);
        System.out.println("unchanged: " + retransform(Hooked.class) + " " + Hooked.text());
        hook(true, INCREMENT);
        Agent.redefine(Hooked.class, ClassBytes.edited(Hooked.class, ClassBytes.replacing("marker 0", "marker 5")));
        System.out.println("redefined: " + Hooked.text());
        hook(true, PASS);
        System.out.println("and retransformed: " + retransform(Hooked.class) + " " + Hooked.text());
    }

    public static void main(String[] args) throws Exception {
        refusals();
        for (Thread.Builder kind : Agent.bothKinds()) oldFrames(kind);
        breakpoints();
        hooks();
    }
}
