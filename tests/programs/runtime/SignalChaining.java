// flags: --enable-native-access=ALL-UNNAMED
// A library has its own handler for faults, from before the VM or, through libjsig, from after. Each side gets its own faults.
import java.nio.file.*;

public class SignalChaining {
    static final String SOURCE = """
        #include <jni.h>
        #include <signal.h>
        #include <stdlib.h>
        #include <sys/mman.h>
        #include <unistd.h>
        static char *page;
        static volatile int faults, broken_pipes;

        static void on_fault(int signal, siginfo_t *info, void *context) {
            if (!page || info->si_addr != page) _exit(9);
            faults++;
            mprotect(page, 4096, PROT_READ | PROT_WRITE);
        }
        static void on_broken_pipe(int signal) { broken_pipes++; }

        JNIEXPORT void JNICALL Java_SignalChaining_install(void) {
            struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
            sigaction(SIGSEGV, &action, NULL);
            action = (struct sigaction) {.sa_handler = on_broken_pipe};
            sigaction(SIGPIPE, &action, NULL);
        }
        __attribute__((constructor)) static void on_load(void) {
            if (getenv("EARLY")) Java_SignalChaining_install();
        }
        JNIEXPORT jint JNICALL Java_SignalChaining_provoke(void) {
            page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            *(volatile char *) page = 1;
            raise(SIGPIPE);
            return 10 * faults + broken_pipes;
        }
        """;
    int value = 1;

    static native void install();

    static native int provoke();

    static int read(SignalChaining object) {
        return object.value;
    }

    public static void main(String[] args) throws Exception {
        String home = System.getProperty("java.home"), library = Path.of("libchain.so").toAbsolutePath().toString();
        if (args.length > 0) {
            System.load(library);
            if (args[0].equals("late")) install();
            for (int i = 0; i < 20_000; i++) read(new SignalChaining());
            try {
                read(null);
            } catch (NullPointerException expected) {
                System.out.println(args[0] + ": null is caught, and the library counts " + provoke() + " and " + provoke());
            }
            return;
        }
        Files.writeString(Path.of("chain.c"), SOURCE);
        new ProcessBuilder("cc", "-shared", "-fPIC", "-I" + home + "/include", "-I" + home + "/include/linux", "-o", library, "chain.c").inheritIO().start().waitFor();
        // The list of libraries to preload cannot hold a space.
        Files.copy(Path.of(home, "lib/libjsig.so"), Path.of("libjsig.so"));
        for (String when : new String[] {"early", "late"}) {
            var child = new ProcessBuilder(home + "/bin/java", "-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,SignalChaining::read",
                    "--enable-native-access=ALL-UNNAMED", "-cp", System.getProperty("java.class.path"), "SignalChaining", when);
            child.environment().put("LD_PRELOAD", when.equals("early") ? "./libchain.so" : "./libjsig.so");
            if (when.equals("early")) child.environment().put("EARLY", "1");
            System.out.println("exit " + child.inheritIO().start().waitFor());
        }
    }
}
