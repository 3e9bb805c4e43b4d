// modes: default
// flags: -Xmx32m
// A class that is refused leaves nothing behind, whatever the reason, even in a loader that is never unloaded.
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.invoke.MethodHandles;
import java.nio.file.*;
import java.util.Arrays;

public class RefusedClasses {
    sealed static class Closed permits Permitted {}
    static final class Permitted extends Closed {}

    static byte[] bulky(String name, String superclass) {
        return ClassFile.of().build(ClassDesc.of(name), c -> {
            c.withSuperclass(ClassDesc.of(superclass));
            for (int i = 0; i < 4; i++) c.withField("f" + i + "x".repeat(50_000), CD_int, 0);
        });
    }

    static long resident() throws Exception {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(each -> each.startsWith("VmRSS")).findAny().get();
        return Long.parseLong(line.replaceAll("\\D", "")) << 10;
    }

    static void refuse(String what, byte[] bytes) throws Exception {
        long before = resident();
        Class<?> error = null;
        for (int i = 0; i < 500; i++) {
            try {
                MethodHandles.lookup().defineClass(bytes);
            } catch (LinkageError e) {
                error = e.getClass();
            }
        }
        System.out.println(what + ": " + error.getSimpleName() + ", leaks " + (resident() - before > 70 << 20));
    }

    public static void main(String[] args) throws Exception {
        byte[] plain = bulky("Plain", "java.lang.Object");
        refuse("duplicate", plain);
        refuse("trailing bytes", Arrays.copyOf(bulky("Long", "java.lang.Object"), plain.length + 8));
        refuse("missing superclass", bulky("Orphan", "Missing"));
        refuse("sealed superclass", bulky("Intruder", Closed.class.getName()));
        refuse("inaccessible superclass", bulky("Stranger", "java.util.ImmutableCollections"));
    }
}
