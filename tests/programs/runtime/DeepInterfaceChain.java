// flags: -Xmx256m
// 1,200 interfaces, each overriding the default method of the one before. Linking is not timed, but with a search that is
// cubic in the depth, these classes would take longer than any test may.
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.*;
import java.util.function.IntSupplier;

public class DeepInterfaceChain extends ClassLoader {
    static final int DEPTH = 1200;

    Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }

    void defineInterface(String name, String parent, int result) {
        define(ClassFile.of().build(ClassDesc.of(name), c -> c.withFlags(0x601).withInterfaceSymbols(ClassDesc.of(parent))
                .withMethodBody("getAsInt", MethodTypeDesc.of(CD_int), 1, b -> b.loadConstant(result).ireturn())));
    }

    int call(String name, String first, String second) throws Exception {
        byte[] leaf = ClassFile.of().build(ClassDesc.of(name), c -> c.withFlags(1).withInterfaceSymbols(ClassDesc.of(first), ClassDesc.of(second))
                .withMethodBody(INIT_NAME, MTD_void, 1, b -> b.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_()));
        return ((IntSupplier) define(leaf).getConstructor().newInstance()).getAsInt();
    }

    public static void main(String[] args) throws Exception {
        DeepInterfaceChain loader = new DeepInterfaceChain();
        for (int i = 0; i < DEPTH; i++) loader.defineInterface("I" + i, i == 0 ? IntSupplier.class.getName() : "I" + (i - 1), i);
        int right = 0;
        for (int i = 0; i < 100; i++) {
            String deep = "I" + (DEPTH - 1 - i), shallow = "I" + i;
            if ((i % 2 == 0 ? loader.call("Leaf" + i, deep, shallow) : loader.call("Leaf" + i, shallow, deep)) == DEPTH - 1 - i) right++;
        }
        System.out.println(right + " classes select their deepest default");
        loader.defineInterface("Branch", "I20", -1);
        try {
            System.out.println(loader.call("Torn", "I40", "Branch"));
        } catch (IncompatibleClassChangeError e) {
            System.out.println("two branches conflict");
        }
    }
}
