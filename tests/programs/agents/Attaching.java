// flags: -Dsun.tools.attach.attachTimeout=3000
// modes: default
import com.sun.tools.attach.AgentInitializationException;
import com.sun.tools.attach.VirtualMachine;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Attaching to a child: its properties, agents in C and in Java, failures, and the options that forbid it. */
public class Attaching {
    public static final class Target {
        public static void agentmain(String option, Instrumentation instrumentation) {
            System.out.println("agentmain " + option + " on " + Thread.currentThread().getName());
        }

        public static void main(String[] args) throws Exception {
            System.setProperty("set.later", "ä=€\n");
            System.out.println("ready");
            System.in.read();
        }
    }

    interface Session { void run(VirtualMachine vm) throws Exception; }

    static final String HERE = Path.of("").toAbsolutePath().toString(), LIBRARY = HERE + "/libAttaching.so";

    static void attempt(String title, Agent.Action action) {
        try {
            action.run();
            System.out.println(title + ": done");
        } catch (AgentInitializationException e) {
            System.out.println(title + ": the agent returned " + e.returnValue());
        } catch (Exception e) {
            System.out.println(title + ": " + e.toString().replace(HERE, "."));
        }
    }

    static void withChild(Session session, String... options) throws Exception {
        System.out.println("-- " + String.join(" ", options));
        var arguments = new ArrayList<>(List.of(options));
        arguments.add(Target.class.getName());
        ProcessBuilder builder = Child.java(arguments.toArray(String[]::new)).redirectErrorStream(true);
        builder.environment().put("LD_LIBRARY_PATH", HERE);
        Process child = builder.start();
        try {
            child.inputReader().readLine();
            try {
                VirtualMachine vm = VirtualMachine.attach(Long.toString(child.pid()));
                session.run(vm);
                vm.detach();
            } catch (com.sun.tools.attach.AttachNotSupportedException e) {
                System.out.println("attaching is not supported");
            }
            child.getOutputStream().close();
            // A VM that does not listen may take the signal as a request for its threads.
            child.inputReader().lines().filter(line -> line.matches("(?i)agent.*|WARNING.*")).forEach(line -> System.out.println("> " + line.replace(HERE, ".")));
            System.out.println("exit " + child.waitFor() + ", the socket is left: " + Files.exists(Path.of("/tmp/.java_pid" + child.pid())));
        } finally {
            child.destroyForcibly();
        }
    }

    public static void main(String[] args) throws Exception {
        String jar = HERE + "/" + Child.jar("agent.jar", Map.of(), "Agent-Class: " + Target.class.getName());
        withChild(vm -> {
            System.out.println(vm.getSystemProperties().getProperty("given") + " " + vm.getSystemProperties().getProperty("set.later").equals("ä=€\n"));
            var properties = vm.getAgentProperties();
            System.out.println(properties.getProperty("sun.java.command") + " " + properties.getProperty("sun.jvm.args").contains("-Dgiven=yes"));
            System.out.println("the socket is " + Files.getPosixFilePermissions(Path.of("/tmp/.java_pid" + vm.id())).stream().sorted().toList());
            attempt("by path", () -> vm.loadAgentPath(LIBRARY, "first"));
            attempt("by name", () -> vm.loadAgentLibrary("Attaching", "second, with spaces"));
            attempt("failing", () -> vm.loadAgentPath(LIBRARY, "fail"));
            attempt("no such path", () -> vm.loadAgentPath(HERE + "/absent.so"));
            attempt("no such name", () -> vm.loadAgentLibrary("absent"));
            attempt("no agent", () -> vm.loadAgentLibrary("zip"));
            attempt("in Java", () -> vm.loadAgent(jar, "an option"));
        }, "-Dgiven=yes", "-XX:+EnableDynamicAgentLoading");
        withChild(vm -> {
            attempt("in C", () -> vm.loadAgentPath(LIBRARY, "warned"));
            attempt("in Java", () -> vm.loadAgent(jar, "warned"));
        }, "-Xrs");
        withChild(vm -> {
            System.out.println("properties: " + vm.getSystemProperties().containsKey("java.home"));
            attempt("in C", () -> vm.loadAgentPath(LIBRARY, "forbidden"));
            attempt("in Java", () -> vm.loadAgent(jar, "forbidden"));
        }, "-XX:-EnableDynamicAgentLoading");
        withChild(vm -> System.out.println("attached"), "-XX:+DisableAttachMechanism");
    }
}
