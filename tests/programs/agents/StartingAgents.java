// modes: default
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.Map;

/** Each way to name an agent at start-up, and the message and exit code when it is wrong. */
public class StartingAgents {
    static final class Victim {}

    public static final class Main {
        public static void premain(String option, Instrumentation instrumentation) {
            System.out.println("premain " + option);
            if (!"garbage".equals(option)) return;
            instrumentation.addTransformer(new ClassFileTransformer() {
                @Override
                public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                    return name.endsWith("$Victim") ? new byte[] {1, 2, 3, 4, 5, 6, 7, 8, 9} : null;
                }
            });
        }

        public static void agentmain(String option, Instrumentation instrumentation) {
            System.out.println("agentmain '" + option + "', may retransform: " + instrumentation.isRetransformClassesSupported());
        }

        public static void main(String[] args) {
            System.out.println("main with " + new Victim().getClass().getName());
            if (args.length > 0) Runtime.getRuntime().halt(3);
        }
    }

    static final String HERE = Path.of("").toAbsolutePath().toString(), MAIN = Main.class.getName();

    static void run(String title, ProcessBuilder builder) throws Exception {
        System.out.println("-- " + title);
        Process child = builder.redirectErrorStream(true).start();
        child.inputReader().lines().filter(line -> !line.startsWith("\tat ") && !line.startsWith("ERROR: JDWP"))
                .forEach(line -> System.out.println(line.replace(HERE, ".").replaceAll("address: \\d+", "address: PORT").replaceAll(" \\[.*\\.c:\\d+]", "")));
        System.out.println("exit " + child.waitFor());
    }

    static void run(String... arguments) throws Exception {
        run(String.join(" ", arguments).replace(HERE, "."), Child.java(arguments));
    }

    static void runWith(String variable, String value, String... arguments) throws Exception {
        ProcessBuilder builder = Child.java(arguments);
        builder.environment().put(variable, value);
        run(variable + " and " + String.join(" ", arguments).replace(HERE, "."), builder);
    }

    public static void main(String[] args) throws Exception {
        String path = "-agentpath:" + HERE + "/libStartingAgents.so";
        Map<String, byte[]> classes = Map.of(MAIN, ClassBytes.of(Main.class), Victim.class.getName(), ClassBytes.of(Victim.class));
        String jar = Child.jar("agent.jar", classes, "Premain-Class: " + MAIN, "Launcher-Agent-Class: " + MAIN, "Main-Class: " + MAIN, "Can-Retransform-Classes: true");

        run(path, path + "=", "-javaagent:" + jar + "=last", path + "=a=b,c", MAIN);
        run(path, MAIN, "halt");
        runWith("LD_LIBRARY_PATH", HERE, "-agentlib:StartingAgents=by name", MAIN);
        runWith("JAVA_TOOL_OPTIONS", path + "=first -javaagent:" + jar, path + "=second", MAIN);
        run("-jar", jar);
        run("-Xrunjdwp:transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0", MAIN);

        run(path + "=fail", MAIN);
        run("-agentpath:" + HERE + "/absent.so", MAIN);
        run("-agentlib:absent", MAIN);
        run("-Xrunabsent", MAIN);
        run("-agentlib:jdwp=nonsense", MAIN);
        run("-javaagent:absent.jar", MAIN);
        run("-javaagent:" + jar + "=garbage", MAIN);
    }
}
