// Deep and wide class structures load in reasonable time and behave, or are refused with a Java error.
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.*;
import java.lang.reflect.Array;
import java.util.*;
import java.util.function.Function;
import java.util.stream.IntStream;

public class HugeStructures {
    static final int INTERFACE = ClassFile.ACC_PUBLIC | ClassFile.ACC_INTERFACE | ClassFile.ACC_ABSTRACT;
    static final MethodTypeDesc INT = MethodTypeDesc.of(CD_int);

    static ClassLoader loader(Function<String, byte[]> generate) {
        return new ClassLoader() {
            @Override protected Class<?> findClass(String name) {
                byte[] bytes = generate.apply(name);
                return defineClass(name, bytes, 0, bytes.length);
            }
        };
    }

    static byte[] concrete(String name, ClassDesc parent, List<ClassDesc> interfaces, int methods) {
        return ClassFile.of().build(ClassDesc.of(name), c -> {
            c.withFlags(ClassFile.ACC_PUBLIC).withSuperclass(parent).withInterfaceSymbols(interfaces);
            c.withMethodBody(INIT_NAME, MTD_void, ClassFile.ACC_PUBLIC, code -> code.aload(0).invokespecial(parent, INIT_NAME, MTD_void).return_());
            IntStream.range(0, methods).forEach(i -> c.withMethodBody("m" + i, INT, ClassFile.ACC_PUBLIC, code -> code.sipush(i).ireturn()).withField("f" + i, i % 2 == 0 ? CD_Object : CD_byte, 0));
        });
    }

    static byte[] withDefault(String name, List<ClassDesc> parents) {
        return ClassFile.of().build(ClassDesc.of(name), c -> c.withFlags(INTERFACE).withInterfaceSymbols(parents)
                .withMethodBody("of" + name, INT, ClassFile.ACC_PUBLIC, code -> code.sipush(number(name)).ireturn()));
    }

    static int number(String name) { return Integer.parseInt(name.substring(1)); }
    static ClassDesc named(String letter, int number) { return ClassDesc.of(letter + number); }
    static Object make(Class<?> type) throws Exception { return type.getConstructor().newInstance(); }

    public static void main(String[] args) throws Exception {
        Function<String, byte[]> chain = name -> concrete(name, number(name) == 0 ? CD_Object : named("C", number(name) - 1), List.of(), 1);
        ClassLoader deep = loader(chain);
        for (int i = 0; i <= 1500; i++) Class.forName("C" + i, true, deep);
        Object leaf = make(deep.loadClass("C1500"));
        System.out.println("deep classes " + deep.loadClass("C700").isInstance(leaf) + " " + deep.loadClass("C1501").isInstance(leaf)
                + " " + deep.loadClass("C700").arrayType().isInstance(Array.newInstance(leaf.getClass(), 0)));
        try {
            loader(chain).loadClass("C1000000");
        } catch (StackOverflowError e) {
            System.out.println("an endless chain overflows the stack");
        }

        ClassLoader wide = loader(name -> name.startsWith("I") ? withDefault(name, List.of())
                : concrete(name, CD_Object, IntStream.range(0, 2000).mapToObj(i -> named("I", i)).toList(), 0));
        Object versatile = make(wide.loadClass("W"));
        System.out.println("many interfaces " + wide.loadClass("I1999").getMethod("ofI1999").invoke(versatile) + " " + wide.loadClass("I2000").isInstance(versatile));

        // Each level extends both interfaces of the one below, so there are 2^16 paths to the bottom.
        Function<Integer, List<ClassDesc>> level = n -> n < 0 ? List.of() : List.of(named("A", n), named("B", n));
        ClassLoader diamonds = loader(name -> name.equals("D") ? concrete(name, CD_Object, level.apply(15), 0) : withDefault(name, level.apply(number(name) - 1)));
        System.out.println("diamonds " + diamonds.loadClass("B3").getMethod("ofB3").invoke(make(diamonds.loadClass("D"))));

        Class<?> large = loader(name -> concrete(name, CD_Object, List.of(), 15_000)).loadClass("L");
        System.out.println("many members " + large.getMethod("m14999").invoke(make(large)) + " " + large.getDeclaredFields().length);

        for (Class<?> element : List.of(int.class, String.class, ArrayList.class)) {
            Class<?> type = element, serializable = java.io.Serializable.class;
            for (int i = 0; i < 255; i++) {
                type = type.arrayType();
                serializable = serializable.arrayType();
            }
            Object array = Array.newInstance(type.componentType(), 1);
            System.out.println("255 dimensions " + serializable.isInstance(array) + " " + serializable.componentType().isInstance(array) + " " + (array instanceof Cloneable[][][]));
            try {
                Array.newInstance(type, 1);
            } catch (IllegalArgumentException e) {
                System.out.println("256 are refused");
            }
        }
    }
}
