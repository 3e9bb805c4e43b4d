// flags: -XX:MaxMetaspaceSize=40m
// Running out of room for classes, code or threads throws an error that the program can catch and recover from.
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.util.ArrayList;
import java.util.List;

public class Exhaustion {
    /** Each array access makes far more machine code than it has bytecode. */
    static byte[] withAccesses(int count) {
        return ClassFile.of().build(ClassDesc.of("Bulk"), c -> c.withMethodBody(CLASS_INIT_NAME, MTD_void, ClassFile.ACC_STATIC, code -> {
            code.iconst_1().newarray(java.lang.classfile.TypeKind.INT).iconst_0();
            for (int i = 0; i < count; i++) code.dup2().iaload().pop();
            code.return_();
        }));
    }

    static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass("Bulk", bytes, 0, bytes.length); }
    }

    static void fill(byte[] bytes, boolean run) throws Exception {
        List<Class<?>> kept = new ArrayList<>();
        try {
            while (true) kept.add(Class.forName("Bulk", run, new Loader().define(bytes).getClassLoader()));
        } catch (OutOfMemoryError e) {
            kept.clear();
            System.out.println(e.getMessage());
        }
        System.gc();
        System.out.println("recovered with " + Class.forName("Bulk", true, new Loader().define(bytes).getClassLoader()));
    }

    static void startThreads() throws Exception {
        var release = new java.util.concurrent.CompletableFuture<Void>();
        List<Thread> threads = new ArrayList<>();
        try {
            while (true) threads.add(Thread.ofPlatform().stackSize(900 << 20).start(release::join));
        } catch (OutOfMemoryError e) {
            release.complete(null);
            System.out.println(e.getMessage().split(":")[0]);
        }
        for (Thread thread : threads) thread.join();
        Thread.ofPlatform().start(() -> System.out.println("recovered with a thread")).join();
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            startThreads();
            return;
        }
        // An arena of the C library for each thread would take the addresses that the last stack leaves over.
        String limited = "ulimit -v 8000000; export MALLOC_ARENA_MAX=1; exec \"$0/bin/java\" -Xmx32m -cp \"$1\" Exhaustion threads";
        new ProcessBuilder("sh", "-c", limited, System.getProperty("java.home"), System.getProperty("java.class.path")).inheritIO().start().waitFor();
        byte[] bytes = withAccesses(20_000);
        fill(bytes, false);
        fill(bytes, true);
    }
}
