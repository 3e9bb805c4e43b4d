// modes: default
// flags: -XX:-BackgroundCompilation
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Predicate;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

/** The events that the VM and the class library record about a program. */
public class VmEvents {
    static class Door {}
    static class Bell {}
    static class Bench {}
    static class Loaded {}
    static class Planted extends RuntimeException {
        private static final long serialVersionUID = 1;
        Planted() { super("planted"); }
    }
    static class Pinning {
        static { LockSupport.parkNanos(30_000_000); }
    }

    static volatile Object sink;
    static List<RecordedEvent> events;

    static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
        Thread.sleep(25);
    }

    static void enter(Door door) {
        synchronized (door) { sink = door; }
    }

    static void listen(Bell bell, long timeout) {
        synchronized (bell) {
            try { bell.wait(timeout); } catch (InterruptedException e) { throw new AssertionError(e); }
        }
    }

    static void contend(Thread.Builder builder) throws InterruptedException {
        var door = new Door();
        Thread visitor;
        synchronized (door) { await(visitor = builder.start(() -> enter(door)), Thread.State.BLOCKED); }
        visitor.join();
        var bell = new Bell();
        await(visitor = builder.start(() -> listen(bell, 0)), Thread.State.WAITING);
        synchronized (bell) { bell.notify(); }
        visitor.join();
    }

    static void allocate() {
        for (int i = 0; i < 3_000_000; i++) sink = new long[30];
    }

    static int rarely(int x) {
        return x < 0 ? String.valueOf(x).length() : x + 1;
    }

    static void readSlowly() throws Exception {
        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                var client = new Socket(server.getInetAddress(), server.getLocalPort()); var accepted = server.accept()) {
            Thread.ofPlatform().start(() -> {
                try {
                    Thread.sleep(500);
                    accepted.getOutputStream().write(new byte[3]);
                } catch (Exception e) { throw new AssertionError(e); }
            });
            client.getInputStream().read(new byte[8]);
        }
        try (InputStream in = new java.io.FileInputStream(Files.write(Path.of("five.txt"), new byte[5]).toFile())) { in.read(new byte[8]); }
    }

    static void happen() throws Exception {
        contend(Thread.ofPlatform().name("visitor"));
        listen(new Bell(), 25);
        LockSupport.parkNanos(new Bench(), 25_000_000);
        Thread.ofVirtual().name("pinned").start(Pinning::new).join();
        sink = new Loaded();
        sink = new Planted();
        allocate();
        for (int i = 0; i < 200_000; i++) rarely(i);
        rarely(-1);
        readSlowly();
        System.gc();
    }

    static List<RecordedEvent> all(String name) {
        return events.stream().filter(e -> e.getEventType().getName().equals("jdk." + name)).toList();
    }

    static void show(String name, Predicate<RecordedEvent> which, Function<RecordedEvent, Object> what) {
        System.out.println(name + ": " + all(name).stream().filter(which).map(what).map(String::valueOf).distinct().sorted().toList());
    }

    static Predicate<RecordedEvent> about(String field, Class<?> type) {
        return e -> e.getClass(field) != null && e.getClass(field).getName().equals(type.getName());
    }

    static String name(RecordedThread thread) {
        return thread == null ? "nobody" : thread.getJavaName();
    }

    /** The newest frame of this program. */
    static String place(RecordedEvent event) {
        return event.getStackTrace().getFrames().stream().map(RecordedFrame::getMethod)
                .filter(method -> method.getType().getName().startsWith("VmEvents") && !method.isHidden())
                .map(RecordedMethod::getName).findFirst().orElse("elsewhere");
    }

    static String waited(RecordedEvent event) {
        return name(event.getThread()) + " in " + place(event) + (event.getDuration().toMillis() >= 20 ? "" : " briefly");
    }

    static boolean isShare(float value) {
        return value >= 0 && value <= 1;
    }

    public static void main(String[] args) throws Exception {
        Path file = Path.of("vm.jfr");
        try (var recording = new Recording(Configuration.getConfiguration("profile"))) {
            for (String name : List.of("ClassLoad", "Compilation", "SocketRead", "FileRead", "JavaExceptionThrow")) {
                recording.enable("jdk." + name).withoutThreshold().withStackTrace().with("throttle", "off");
            }
            recording.enable("jdk.CPULoad").withPeriod(Duration.ofMillis(50));
            recording.enable("jdk.ThreadDump").with("period", "beginChunk");
            recording.start();
            happen();
            recording.stop();
            recording.dump(file);
        }
        events = RecordingFile.readAllEvents(file);

        show("JavaMonitorEnter", about("monitorClass", Door.class), e -> waited(e) + " after " + name(e.getThread("previousOwner")));
        show("JavaMonitorWait", about("monitorClass", Bell.class),
                e -> waited(e) + (e.getBoolean("timedOut") ? " timed out after " + e.getDuration("timeout") : " until " + name(e.getThread("notifier"))));
        show("ThreadPark", about("parkedClass", Bench.class), e -> waited(e) + " for " + e.getDuration("timeout"));
        show("ThreadSleep", e -> e.getDuration("time").toMillis() == 25, VmEvents::waited);
        show("VirtualThreadPinned", e -> e.getString("blockingOperation").equals("LockSupport.park"),
                e -> waited(e) + ": " + e.getString("pinnedReason") + ", carried: " + !e.getThread("carrierThread").isVirtual());
        show("ThreadStart", e -> name(e.getThread("thread")).equals("visitor"), e -> name(e.getThread("parentThread")) + " in " + place(e));
        show("ThreadEnd", e -> name(e.getThread("thread")).equals("visitor"), e -> e.getThread("thread").getOSThreadId() > 0);
        show("ClassLoad", about("loadedClass", Loaded.class).and(e -> e.getValue("definingClassLoader") != null),
                e -> e.getString("definingClassLoader.name") + " " + e.getClass("definingClassLoader.type").getName() + " in " + place(e));
        show("JavaExceptionThrow", about("thrownClass", Planted.class), e -> e.getString("message") + " in " + place(e));
        show("SocketRead", e -> true, e -> e.getLong("bytesRead") + " in " + place(e));
        show("NativeMethodSample", e -> place(e).equals("readSlowly"), e -> name(e.getThread("sampledThread")) + " " + e.getStackTrace().getFrames().get(0).getType());
        show("FileRead", e -> String.valueOf(e.getString("path")).endsWith("five.txt"), e -> e.getLong("bytesRead") + " in " + place(e));

        long weight = all("ObjectAllocationSample").stream().filter(about("objectClass", long[].class))
                .filter(e -> place(e).equals("allocate")).mapToLong(e -> e.getLong("weight")).sum();
        System.out.println("the weights of allocation samples add up: " + (weight > 300_000_000 && weight < 1_000_000_000));
        Predicate<RecordedEvent> isRarely = e -> e.getString("method.name").equals("rarely");
        show("Compilation", isRarely.and(e -> e.getInt("compileLevel") == 4), e -> e.getBoolean("succeded") && e.getLong("codeSize") > 0);
        show("Deoptimization", isRarely, e -> "line " + e.getInt("lineNumber") + " in " + place(e));
        show("SystemGC", e -> true, VmEvents::place);
        RecordedEvent full = all("GarbageCollection").stream().filter(e -> e.getString("cause").equals("System.gc()")).findFirst().orElseThrow();
        Predicate<RecordedEvent> isOfFull = e -> e.getInt("gcId") == full.getInt("gcId");
        show("GCHeapSummary", isOfFull, e -> e.getString("when") + " " + (e.getLong("heapUsed") <= e.getLong("heapSpace.committedSize")));
        show("GCPhasePause", isOfFull, e -> e.getDuration().isPositive());

        show("CPULoad", e -> true, e -> isShare(e.getFloat("jvmUser")) && isShare(e.getFloat("jvmSystem")) && isShare(e.getFloat("machineTotal")));
        show("JVMInformation", e -> true, e -> e.getLong("pid") == ProcessHandle.current().pid() && e.getString("javaArguments").contains("VmEvents"));
        show("InitialSystemProperty", e -> e.getString("key").equals("java.home"), e -> e.getString("value").equals(System.getProperty("java.home")));
        show("GCHeapConfiguration", e -> true, e -> e.getLong("maxSize") >= Runtime.getRuntime().maxMemory());
        show("ThreadAllocationStatistics", e -> e.getLong("allocated") > 700_000_000, e -> name(e.getThread("thread")));
        show("ClassLoaderStatistics", e -> e.getValue("classLoader") != null && "app".equals(e.getString("classLoader.name")), e -> e.getString("parentClassLoader.name"));
        show("NativeLibrary", e -> e.getString("name").endsWith("/libjava.so"), e -> e.getLong("baseAddress") != 0);
        show("ThreadDump", e -> true, e -> e.getString("result").contains("VmEvents.main"));
        show("BooleanFlag", e -> e.getString("name").equals("BackgroundCompilation"), e -> e.getBoolean("value") + " from " + e.getString("origin"));
    }
}
