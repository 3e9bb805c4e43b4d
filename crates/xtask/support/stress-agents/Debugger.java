import com.sun.jdi.Bootstrap;
import com.sun.jdi.VirtualMachine;
import java.io.BufferedReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Starts {@link Debuggee} and acts on it at random. Arguments: the folder of the sources, seconds, a seed, and the VM's command. */
final class Debugger {
    static final int SEEDS = 48;
    private static final int PATIENCE_SECONDS = 30;

    private final Journal journal = new Journal();
    private final Process debuggee;
    private final BufferedReader output;

    private Debugger(List<String> vm, Path classes) throws Exception {
        var command = new ArrayList<>(vm);
        if (Editions.HAS_VALUES) {
            command.add("--enable-preview");
        }
        // A virtual thread that waits at an event keeps its carrier.
        command.addAll(List.of("-Xmx128m", "-Djdk.virtualThreadScheduler.parallelism=2",
            "-agentlib:jdwp=transport=dt_socket,server=y,address=127.0.0.1:0", "-cp", classes.toString(), "Debuggee"));
        IntStream.range(0, SEEDS).forEach(seed -> command.add(String.valueOf(Work.all(seed))));
        debuggee = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        output = debuggee.inputReader();
    }

    private VirtualMachine attach() throws Exception {
        String port = String.valueOf(output.readLine()).replaceAll(".*: ", "");
        var connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
            .filter(each -> each.name().equals("com.sun.jdi.SocketAttach")).findFirst().orElseThrow();
        var arguments = connector.defaultArguments();
        arguments.get("hostname").setValue("127.0.0.1");
        arguments.get("port").setValue(port);
        return connector.attach(arguments);
    }

    private void run(int seconds, long seed) throws Exception {
        VirtualMachine vm = attach();
        Thread echo = Thread.ofPlatform().daemon().start(() -> output.lines().forEach(System.out::println));
        var session = new Session(vm, new Random(seed), journal);
        var actions = new Actions(session);
        for (long start = System.nanoTime(); System.nanoTime() - start < TimeUnit.SECONDS.toNanos(seconds); ) {
            actions.doOne();
        }
        session.finish();
        Facts.check(debuggee.waitFor() == 0, "the debuggee failed");
        echo.join();
        System.out.println("on JDK " + Runtime.version().feature() + ", despite " + journal.counts());
    }

    private void watchForHang() {
        try {
            while (journal.silentSeconds() < PATIENCE_SECONDS) {
                Thread.sleep(1000);
            }
            // Asks for a thread dump.
            for (ProcessHandle vm : debuggee.children().toList()) {
                new ProcessBuilder("sh", "-c", "kill -QUIT " + vm.pid()).start().waitFor();
            }
            throw new AssertionError("nothing has happened for " + PATIENCE_SECONDS + " s");
        } catch (Throwable failure) {
            fail(failure);
        }
    }

    private synchronized void fail(Throwable failure) {
        // A debuggee that is dying gets the time to say why.
        Process ended = debuggee.onExit().completeOnTimeout(null, 2, TimeUnit.SECONDS).join();
        System.err.println("The debugger's last actions:\n" + journal.latest().indent(2) + "In all: " + journal.counts());
        System.err.println(ended == null ? "The debuggee still runs." : "The debuggee exited with " + ended.exitValue() + ".");
        failure.printStackTrace();
        debuggee.descendants().forEach(ProcessHandle::destroyForcibly);
        debuggee.destroyForcibly();
        System.exit(1);
    }

    public static void main(String[] args) throws Exception {
        var debugger = new Debugger(List.of(args).subList(3, args.length), Editions.compile(Path.of(args[0])));
        Thread.ofPlatform().daemon().start(debugger::watchForHang);
        try {
            debugger.run(Integer.parseInt(args[1]), Long.parseLong(args[2]));
        } catch (Throwable failure) {
            debugger.fail(failure);
        }
    }
}
