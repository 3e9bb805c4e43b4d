// modes: default
// flags: -Xmx256m -Xss1m
// Classes at the limits of their format, and hierarchies as deep as a program cares to make them, run or throw as on HotSpot.
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.invoke.*;
import java.util.*;
import java.util.function.*;

public class ExtremeClasses extends ClassLoader {
    static final MethodTypeDesc TO_INT = MethodTypeDesc.of(CD_int);
    final Map<String, byte[]> waiting = new HashMap<>();

    @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] bytes = waiting.remove(name);
        if (bytes == null) throw new ClassNotFoundException(name);
        return defineClass(name, bytes, 0, bytes.length);
    }

    static byte[] bytes(String name, Consumer<ClassBuilder> body) {
        return ClassFile.of().build(ClassDesc.of(name), c -> body.accept(c.withFlags(ACC_PUBLIC)));
    }

    Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }

    static Object run(Consumer<ClassBuilder> members, Consumer<CodeBuilder> code) throws Exception {
        byte[] bytes = bytes("C", c -> members.accept(c.withMethodBody("run", TO_INT, ACC_PUBLIC | ACC_STATIC, code)));
        return new ExtremeClasses().define(bytes).getMethod("run").invoke(null);
    }

    static Object run(Consumer<CodeBuilder> code) throws Exception { return run(c -> {}, code); }

    static Object allLocals() throws Exception {
        return run(b -> b.loadConstant(5L).lstore(65533).ldc("seven").astore(65532).invokestatic(ClassDesc.of("java.lang.System"), "gc", MTD_void)
                .lload(65533).l2i().aload(65532).invokevirtual(CD_String, "length", TO_INT).iadd().ireturn());
    }

    static Object deepOperands() throws Exception {
        return run(b -> {
            b.lconst_1();
            for (int i = 0; i < 32_000; i++) b.dup2();
            for (int i = 0; i < 32_000; i++) b.ladd();
            b.l2i().ireturn();
        });
    }

    static Object allFields() throws Exception {
        ClassDesc[] types = {CD_long, CD_Object, CD_byte};
        Class<?> wide = new ExtremeClasses().define(bytes("C", c -> {
            for (int i = 0; i < 65535; i++) c.withField("f" + i / 3, types[i % 3], ACC_PUBLIC | (i % 2 == 0 ? 0 : ACC_STATIC));
            c.withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC, b -> b.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_());
        }));
        Object instance = wide.getConstructor().newInstance();
        VarHandle field = MethodHandles.publicLookup().findVarHandle(wide, "f21843", Object.class);
        field.set(instance, "kept" + 1);
        System.gc();
        return field.get(instance);
    }

    static Object longNames() throws Throwable {
        String name = "N".repeat(65533);
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes(name, c -> {}), true).lookupClass();
        return hidden.getName().startsWith(name + "/");
    }

    static Object mostMonitors() throws Exception {
        return run(b -> {
            for (int i = 0; i < 3000; i++) b.new_(CD_Object).dup().invokespecial(CD_Object, INIT_NAME, MTD_void).dup().monitorenter();
            for (int i = 0; i < 3000; i++) b.monitorexit();
            b.iconst_1().ireturn();
        });
    }

    static Object monitorsInLoop() throws Exception {
        return run(b -> {
            b.loadConstant(40).anewarray(CD_Object).astore(0).iconst_0().istore(1);
            Label enter = b.newBoundLabel();
            b.aload(0).iload(1).new_(CD_Object).dup().invokespecial(CD_Object, INIT_NAME, MTD_void).dup().monitorenter().aastore();
            b.iinc(1, 1).iload(1).loadConstant(40).if_icmplt(enter).invokestatic(ClassDesc.of("java.lang.System"), "gc", MTD_void);
            Label exit = b.newBoundLabel();
            b.iinc(1, -1).aload(0).iload(1).aaload().monitorexit().iload(1).ifgt(exit).iconst_1().ireturn();
        });
    }

    static Object nestedConstants(int depth) throws Exception {
        return run(b -> {
            var pool = b.constantPool();
            var cast = pool.methodHandleEntry(BSM_EXPLICIT_CAST);
            java.lang.classfile.constantpool.LoadableConstantEntry value = pool.intEntry(depth);
            for (int i = 0; i < depth; i++) value = pool.constantDynamicEntry(pool.bsmEntry(cast, List.of(value)), pool.nameAndTypeEntry("_", CD_int));
            b.ldc(value).ireturn();
        });
    }

    static Object chain(int depth, boolean ofInterfaces, boolean onDemand) throws Exception {
        ExtremeClasses loader = new ExtremeClasses();
        for (int i = 0; i < depth; i++) {
            int level = i;
            loader.waiting.put("T" + i, bytes("T" + i, c -> {
                if (ofInterfaces) c.withFlags(0x601).withMethodBody("m", MTD_void, ACC_PUBLIC, b -> b.return_());
                if (level > 0 && ofInterfaces) c.withInterfaceSymbols(ClassDesc.of("T" + (level - 1)));
                if (level > 0 && !ofInterfaces) c.withSuperclass(ClassDesc.of("T" + (level - 1)));
            }));
            if (!onDemand) Class.forName("T" + i, i % 100 == 0, loader);
        }
        Class<?> last = Class.forName("T" + (depth - 1), true, loader), middle = loader.loadClass("T" + depth / 2);
        return middle.isAssignableFrom(last) + " " + last.isAssignableFrom(middle) + " " + middle.arrayType().isAssignableFrom(last.arrayType());
    }

    static Object mostDimensions() {
        Class<?> type = ArrayList.class;
        for (int i = 0; i < 255; i++) type = type.arrayType();
        return type.getName().lastIndexOf('[');
    }

    interface Case { Object run() throws Throwable; }

    static void show(String name, Case body) {
        try {
            System.out.println(name + ": " + body.run());
        } catch (Throwable e) {
            while (e.getCause() != null) e = e.getCause();
            System.out.println(name + ": " + e.getClass().getName());
        }
    }

    public static void main(String[] args) {
        show("all locals", ExtremeClasses::allLocals);
        show("deep operands", ExtremeClasses::deepOperands);
        show("all fields", ExtremeClasses::allFields);
        show("long names", ExtremeClasses::longNames);
        show("most monitors", ExtremeClasses::mostMonitors);
        show("monitors in a loop", ExtremeClasses::monitorsInLoop);
        show("most dimensions", ExtremeClasses::mostDimensions);
        show("nested constants", () -> nestedConstants(100));
        show("too deeply nested constants", () -> nestedConstants(20_000));
        show("classes on demand", () -> chain(5000, false, true));
        show("classes", () -> chain(4000, false, false));
        show("interfaces", () -> chain(2000, true, false));
    }
}
