// What a crash leaves behind: one whole report, on the console and in a file, and the user's command.
import java.lang.invoke.MethodHandles;
import java.nio.file.*;
import java.util.*;
import sun.misc.Unsafe;

@SuppressWarnings("removal")
public class CrashReports {
    static final String SOURCE = """
        #include <pthread.h>
        static pthread_barrier_t barrier;
        static int *volatile nowhere;
        void Java_CrashReports_prepare(void) { pthread_barrier_init(&barrier, 0, 4); }
        void Java_CrashReports_faultTogether(void) {
            pthread_barrier_wait(&barrier);
            *nowhere = 1;
        }
        int Java_CrashReports_recurse(void) {
            volatile char frame[1000];
            frame[0] = 1;
            return Java_CrashReports_recurse() + frame[0];
        }
        """;
    CrashReports next = this;
    int value;

    static native void prepare();

    static native void faultTogether();

    static native int recurse();

    static int read(CrashReports object) {
        return object.next.value;
    }

    static void crash(String task, String... options) throws Exception {
        List<String> command = new ArrayList<>(List.of("sh", "-c", "ulimit -c 0; exec \"$@\"", "sh", System.getProperty("java.home") + "/bin/java"));
        command.addAll(List.of(options));
        command.addAll(List.of("-Xmx32m", "-cp", System.getProperty("java.class.path"), "CrashReports", task));
        Process child = new ProcessBuilder(command).redirectErrorStream(true).start();
        List<String> lines = child.inputReader().lines().filter(line -> !line.matches("WARNING.*|qemu.*|")).toList();
        System.out.println(task + ": exit " + child.waitFor());
        for (String line : lines) {
            if (line.matches("# (Sleipnir|In optimized|This report|  CrashReports.(fault|recurse|child)).*|[^#].*")) {
                System.out.println("  " + line.replace("" + child.pid(), "PID").replaceAll("( at pc|, at offset| \\(bci).*", ""));
            }
        }
        try (var files = Files.newDirectoryStream(Path.of("."), "*" + child.pid() + ".log")) {
            for (Path file : files) System.out.println("  the file has it all: " + Files.readAllLines(file).equals(lines.stream().filter(line -> line.startsWith("#")).toList()));
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            child(args[0]);
            return;
        }
        Files.writeString(Path.of("crash.c"), SOURCE);
        new ProcessBuilder("cc", "-shared", "-fPIC", "-pthread", "-o", "libcrash.so", "crash.c").inheritIO().start().waitFor();
        crash("together", "-XX:ErrorFile=my crash %p.log", "-XX:OnError=echo first %p; touch crashed; sleep 0.2", "-XX:OnError=grep -c '^# Sleipnir' 'my crash %p.log'");
        crash("overflow");
        crash("wild reference", "-Xbatch", "-XX:CompileCommand=compileonly,CrashReports::read", "-XX:+ErrorFileToStdout", "-XX:-CreateCoredumpOnCrash");
    }

    static void child(String task) throws Exception {
        System.load(Path.of("libcrash.so").toAbsolutePath().toString());
        switch (task) {
            case "together" -> {
                prepare();
                for (int i = 0; i < 4; i++) new Thread(CrashReports::faultTogether).start();
                while (!Files.exists(Path.of("crashed"))) Thread.sleep(5);
                System.exit(0);
            }
            case "overflow" -> recurse();
            default -> {
                var unsafe = (Unsafe) MethodHandles.privateLookupIn(Unsafe.class, MethodHandles.lookup()).findStaticVarHandle(Unsafe.class, "theUnsafe", Unsafe.class).get();
                var object = new CrashReports();
                for (int i = 0; i < 20_000; i++) read(object);
                // Nothing is mapped there. A fault at a null check is not always a null.
                unsafe.putInt(object, unsafe.objectFieldOffset(CrashReports.class.getDeclaredField("next")), 0x2000);
                read(object);
            }
        }
    }
}
