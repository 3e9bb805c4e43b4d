// modes: default
// 24,000 subclasses of a class with 3,000 methods load, and the memory that they took goes back to the system with them.
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;

public class ManyLargeSubclasses extends ClassLoader {
    Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }

    static long resident() throws Exception {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(each -> each.startsWith("VmRSS")).findAny().get();
        return Long.parseLong(line.replaceAll("\\D", "")) << 10;
    }

    static long residentWithSubclasses() throws Exception {
        ManyLargeSubclasses loader = new ManyLargeSubclasses();
        Class<?> base = loader.define(ClassFile.of().build(ClassDesc.of("Base"), c -> {
            for (int i = 0; i < 3000; i++) c.withMethodBody("m" + i, MTD_void, ClassFile.ACC_PUBLIC, b -> b.return_());
        }));
        String template = new String(ClassFile.of().build(ClassDesc.of("Sub00000"), c -> c.withSuperclass(ClassDesc.of("Base"))), StandardCharsets.ISO_8859_1);
        int loaded = 0;
        for (int i = 10_000; i < 34_000; i++) {
            if (loader.define(template.replace("Sub00000", "Sub" + i).getBytes(StandardCharsets.ISO_8859_1)).getSuperclass() == base) loaded++;
        }
        System.out.println(loaded + " subclasses");
        long resident = resident();
        java.lang.ref.Reference.reachabilityFence(loader);
        return resident;
    }

    public static void main(String[] args) throws Exception {
        long before = resident(), grown = residentWithSubclasses() - before;
        System.gc();
        System.gc();
        System.out.println("most of their memory came back: " + (resident() - before < grown / 3));
    }
}
