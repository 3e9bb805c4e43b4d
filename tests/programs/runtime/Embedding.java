// A C program, built with the system's compiler, creates the VM, calls into it from its own threads, and ends it.
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

public class Embedding {
    static final String SOURCE = """
        #include <dlfcn.h>
        #include <jni.h>
        #include <pthread.h>
        #include <stdio.h>
        #include <string.h>
        #include <unistd.h>
        static JavaVM *vm;

        static jint call(JNIEnv *e, const char *name) {
            jclass c = (*e)->FindClass(e, "Embedding");
            return (*e)->CallStaticIntMethod(e, c, (*e)->GetStaticMethodID(e, c, name, "()I"));
        }
        static void *worker(void *unused) {
            JNIEnv *e;
            for (int i = 0; i < 25; i++) {
                if ((*vm)->GetEnv(vm, (void **) &e, JNI_VERSION_21) != JNI_EDETACHED) puts("attached too early");
                (*vm)->AttachCurrentThread(vm, (void **) &e, NULL);
                call(e, "work");
                (*vm)->DetachCurrentThread(vm);
            }
            return NULL;
        }
        static void on_exit_hook(jint code) { printf("exit hook %d\\n", code); }
        static void on_abort_hook(void) {
            puts("abort hook");
            _exit(8);
        }
        static jint on_print_hook(FILE *file, const char *format, va_list list) {
            char text[200];
            vsnprintf(text, sizeof text, format, list);
            if (strstr(text, "-Xunheard-of")) puts("print hook");
            return strlen(text);
        }

        int main(int count, char **arguments) {
            setvbuf(stdout, NULL, _IONBF, 0);
            void *library = dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL);
            jint (*create)(JavaVM **, JNIEnv **, void *) = dlsym(library, "JNI_CreateJavaVM");
            jint (*created)(JavaVM **, jsize, jsize *) = dlsym(library, "JNI_GetCreatedJavaVMs");
            JavaVMOption options[] = {{arguments[2]}, {"-Xmx32m"}, {"-Xunknown"}, {"exit", on_exit_hook},
                {"abort", on_abort_hook}, {"vfprintf", on_print_hook}, {"-XX:+SuppressFatalErrorMessage"}};
            JNIEnv *e, *second;
            int crashes = count > 3 && !strcmp(arguments[3], "crash");
            JavaVMInitArgs settings = {JNI_VERSION_21, 6 + crashes, options, JNI_TRUE};
            if (count > 3 && !strcmp(arguments[3], "refused")) {
                options[2].optionString = "-Xunheard-of";
                settings.ignoreUnrecognized = JNI_FALSE;
                options[1] = options[5]; // The hook must come before the option.
                return create(&vm, &e, &settings) < 0;
            }
            JavaVM *found;
            jsize vms;
            printf("create %d\\n", create(&vm, &e, &settings));
            if (crashes) *(volatile int *) 16 = 1;
            created(&found, 1, &vms);
            printf("%d VM, the same %d\\n", vms, found == vm);
            printf("create again %d\\n", create(&found, &second, &settings));
            pthread_t threads[4];
            for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, worker, NULL);
            for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
            printf("calls %d\\n", call(e, "work"));
            printf("overflow caught %d\\n", call(e, "overflow"));
            call(e, count > 3 ? "exit" : "linger");
            printf("destroy %d\\n", (*vm)->DestroyJavaVM(vm));
            return 0;
        }
        """;
    static final AtomicInteger calls = new AtomicInteger();
    static volatile Object garbage;

    static int work() {
        for (int i = 0; i < 1000; i++) garbage = new byte[1000];
        return calls.incrementAndGet();
    }

    static int overflow() {
        try {
            return overflow();
        } catch (StackOverflowError e) {
            return 1;
        }
    }

    static int linger() {
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("shutdown hook")));
        new Thread(() -> {
            for (int i = 0; i < 5; i++) java.util.concurrent.locks.LockSupport.parkNanos(10_000_000);
            System.out.println("the last thread ends; the first was " + main.getName());
        }).start();
        return 0;
    }

    static int exit() {
        System.exit(7);
        return 0;
    }

    public static void main(String[] args) throws Exception {
        String home = System.getProperty("java.home"), library = home + "/lib/server/libjvm.so";
        String classes = "-Djava.class.path=" + System.getProperty("java.class.path");
        Files.writeString(Path.of("embed.c"), SOURCE);
        run("cc", "-I" + home + "/include", "-I" + home + "/include/linux", "-o", "embed", "embed.c", "-ldl", "-pthread");
        // The JDK may have a newer C library than the system, so the program runs on the one that this process has.
        String maps = Files.readString(Path.of("/proc/self/maps"));
        String loader = maps.lines().filter(line -> line.contains("/ld-linux")).map(line -> line.substring(line.indexOf('/'))).findFirst().orElseThrow();
        String libraries = Path.of(loader).getParent().toString(), first = "libm.so.6 libdl.so.2 libpthread.so.0 librt.so.1 libgcc_s.so.1";
        run(loader, "--library-path", libraries, "--preload", first, "./embed", library, classes);
        run(loader, "--library-path", libraries, "--preload", first, "./embed", library, classes, "exit");
        run(loader, "--library-path", libraries, "--preload", first, "./embed", library, classes, "crash");
        run(loader, "--library-path", libraries, "--preload", first, "./embed", library, classes, "refused");
    }

    static void run(String... command) throws Exception {
        System.out.println("exit " + new ProcessBuilder(command).inheritIO().start().waitFor());
    }
}
