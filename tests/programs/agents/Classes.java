// flags: -agentpath:./libClasses.so --enable-native-access=ALL-UNNAMED
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.attribute.SourceDebugExtensionAttribute;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.constantpool.FieldRefEntry;
import java.lang.constant.ClassDesc;
import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

/** What an agent can learn about classes, their fields and methods, and what it can do to modules. */
public class Classes {
    interface Shape extends Cloneable {
        int SIDES = 4;
        double area();
        default String name() { return "shape"; }
    }

    protected abstract static class Base {
        long inherited;
    }

    static final class Sample<T extends Number> extends Base implements Supplier<T>, Shape {
        private static volatile int count = 3;
        transient List<T> items = new ArrayList<>();
        final double[][] grid = {};
        byte größe;

        @Override
        public T get() { return items.get(0); }

        @Override
        public synchronized double area() {
            double sum = count;
            for (T item : items) {
                List<T> pair = List.of(item, item);
                sum += pair.size();
            }
            return sum;
        }

        static native long outside(long a, int b, double c, Object... rest);
    }

    enum Colour { RED }

    static class Untouched {}

    static class Failing {
        static int value = Integer.parseInt("planted");
    }

    static native void describe(Class<?> described, boolean withMembers);
    static native void code(Class<?> holder, String method);
    static native byte[] bytecodes(Class<?> holder, String method);
    /** With its count in front, as in a class file. */
    static native byte[] constantPool(Class<?> holder);
    static native int version(Class<?> described);
    static native void inheritedField(Class<?> subclass);
    static native Module[] modules();
    static native void changeModules(Module base, Module sql, Module unnamed, ClassLoader application, Class<?> service, Class<?> provider);

    /** The pool may be in any order, but must fit the bytecodes. */
    static void poolFitsCode() {
        byte[] pool = constantPool(Sample.class), code = bytecodes(Sample.class, "area");
        var file = ByteBuffer.allocate(pool.length + 22).putInt(0xCAFEBABE).putInt(69).put(pool);
        var field = ClassFile.of().parse(file.array()).constantPool().entryByIndex(ByteBuffer.wrap(code).getChar(1), FieldRefEntry.class);
        var model = ClassFile.of().parse(ClassBytes.of(Sample.class));
        var area = model.methods().stream().filter(m -> m.methodName().equalsString("area")).findFirst().orElseThrow();
        var original = area.findAttribute(java.lang.classfile.Attributes.code()).orElseThrow();
        System.out.println("area first reads " + field.name() + ", as the file says: "
                + original.elementStream().anyMatch(e -> e instanceof FieldInstruction read && read.name().equalsString(field.name().stringValue())));
        System.out.println("the bytecodes are the file's: " + Arrays.equals(code, original.codeArray()));
        System.out.println("the version is the file's: " + (version(Sample.class) == (model.minorVersion() << 16 | model.majorVersion())));
    }

    static void changeModules() {
        Module base = Object.class.getModule(), sql = java.sql.Date.class.getModule(), own = Classes.class.getModule();
        List<Module> all = List.of(modules());
        System.out.println("modules are listed: " + all.containsAll(ModuleLayer.boot().modules()) + ", the unnamed one too: " + all.contains(own));
        Supplier<String> rights = () -> "reads " + base.canRead(sql) + ", exports " + base.isExported("jdk.internal.misc", own)
                + ", opens " + base.isOpen("java.util", own) + ", uses " + sql.canUse(Runnable.class);
        System.out.println(rights.get());
        changeModules(base, sql, own, ClassLoader.getSystemClassLoader(), Runnable.class, Thread.class);
        System.out.println(rights.get());
        System.out.println("provided: " + java.util.ServiceLoader.load(Runnable.class).stream().map(p -> p.type().getName()).toList());
    }

    public static void main(String[] args) throws Exception {
        // Running the code first would show a VM that rewrites it.
        new Sample<Integer>().area();
        for (Class<?> each : List.of(Sample.class, Shape.class, Colour.RED.getClass())) describe(each, true);
        try {
            Failing.value++;
        } catch (ExceptionInInitializerError expected) {
            describe(Failing.class, false);
        }
        for (Class<?> each : List.of(Base.class, Untouched.class, int.class, void.class, int[][].class, Sample[].class, Base[].class, Object.class)) {
            describe(each, false);
        }
        byte[] plain = ClassFile.of().build(ClassDesc.of("Hidden"), builder -> {});
        describe(MethodHandles.lookup().defineHiddenClass(plain, true).lookupClass(), false);
        var debugging = ClassTransform.endHandler(builder -> builder.with(SourceDebugExtensionAttribute.of("SMAP of a template".getBytes())));
        describe(new ClassBytes.Loader().define(ClassBytes.edited(Untouched.class, debugging)), false);
        code(Sample.class, "area");
        code(Shape.class, "area");
        inheritedField(Sample.class);
        poolFitsCode();
        changeModules();
    }
}
