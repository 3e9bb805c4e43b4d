// The VM is started with signals blocked, with a standard stream closed, and with one that is full.
import java.io.*;
import java.nio.file.*;
import java.util.*;

public class InheritedState {
    static ProcessBuilder java(String task, String... before) {
        List<String> command = new ArrayList<>(List.of(before));
        // Our own command, if it runs the tests, must pass the state on too.
        command.add(System.getenv().getOrDefault("SLEIPNIR_COMMAND", System.getProperty("java.home") + "/bin/java"));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), "InheritedState", task));
        return new ProcessBuilder(command);
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            child(args[0]);
            return;
        }
        Process blocked = java("wait", "env", "--block-signal").start();
        BufferedReader output = blocked.inputReader();
        output.readLine();
        blocked.toHandle().destroy();
        System.out.println("blocked signals: " + output.readLine() + ", exit " + blocked.waitFor());

        System.out.println("closed output: exit " + java("print", "sh", "-c", "exec \"$@\" >&-", "sh").start().waitFor());
        System.out.println("the file has " + Files.size(Path.of("opened later")) + " bytes");

        ProcessBuilder full = java("print").redirectError(new File("/dev/full"));
        full.environment().put("JAVA_TOOL_OPTIONS", "-Dx=1");
        System.out.println("full error stream: exit " + full.start().waitFor());

        Class<?> signal = Class.forName("sun.misc.Signal");
        for (String name : List.of("CLD", "CHLD", "POLL")) {
            System.out.println(name + " " + signal.getMethod("getNumber").invoke(signal.getConstructor(String.class).newInstance(name)));
        }
    }

    static void child(String task) throws Exception {
        try (var file = new FileOutputStream("opened later")) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("the hook ran")));
            System.out.println("ready");
            if (task.equals("wait")) Thread.sleep(20_000);
            System.exit(System.out.checkError() ? 5 : 0);
        }
    }
}
