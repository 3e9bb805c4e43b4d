// flags: -Xmx256m -Djdk.virtualThreadScheduler.parallelism=2 -Djdk.trackAllThreads=false --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
// Suspended frames keep their objects, and only while they are reachable; they survive the loss of their optimized
// code, overflow and throw like any others, and show in stack traces and thread dumps.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.lang.reflect.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.LockSupport;

public class VirtualStacks {
    static void await(Thread t, Thread.State state) throws Exception { while (t.getState() != state) Thread.sleep(1); }
    static List<String> own(StackTraceElement[] trace) {
        return Arrays.stream(trace).filter(e -> e.getClassName().startsWith("VirtualStacks") || e.getClassName().contains("ForkJoin"))
            .map(e -> e.getMethodName().replaceAll("\\$\\d+$", "")).toList();
    }

    static long descend(int depth, long a, double b, String c, int[] d, float e, Object f, long g, int h, StringBuilder i) {
        if (depth % 50 == 0) Thread.yield();
        if (depth == 0) { System.gc(); return 0; }
        long below = descend(depth - 1, a + 1, b / 2, "c" + depth, new int[] {depth}, e + 1, c, g * 3, h ^ depth, new StringBuilder().append(depth));
        if (depth % 70 == 0) Thread.yield();
        return below * 31 + a + (long) b + c.hashCode() + d[0] + (long) e + f.hashCode() + g + h + i.length();
    }

    static class Shape { int sides() { return 3; } }
    static class Square extends Shape { @Override int sides() { return 4; } }
    static volatile Shape shape = new Shape();
    static int measure(Runnable pause) {
        int[] before = {shape.sides()};
        pause.run();
        return before[0] * 10 + shape.sides();
    }
    static void invalidatedWhileSuspended() throws Exception {
        var gate = new Semaphore(0);
        Runnable[] pauses = {() -> {}, Thread::onSpinWait, gate::acquireUninterruptibly};
        for (int i = 0; i < 300_000; i++) { if (i % 3 == 2) gate.release(); measure(pauses[i % 3]); }
        var sum = new AtomicInteger();
        var threads = new ArrayList<Thread>();
        for (int i = 0; i < 20; i++) threads.add(Thread.startVirtualThread(() -> sum.addAndGet(measure(pauses[2]))));
        for (Thread t : threads) await(t, Thread.State.WAITING);
        shape = (Shape) Class.forName("VirtualStacks$Square").getDeclaredConstructor().newInstance();
        System.gc();
        gate.release(20);
        for (Thread t : threads) t.join();
        System.out.println("invalidated " + sum);
    }

    static void reachability() throws Exception {
        var box = new AtomicReference<WeakReference<Object>>();
        Thread t = Thread.startVirtualThread(() -> {
            Object held = new Object();
            box.set(new WeakReference<>(held));
            LockSupport.park();
            System.out.println(held);
        });
        await(t, Thread.State.WAITING);
        System.gc();
        System.out.println("kept while the thread is reachable: " + !box.get().refersTo(null) + " " + t.getState());
        t = null;
        for (int i = 0; i < 50 && !box.get().refersTo(null); i++) { Thread.sleep(10); System.gc(); }
        System.out.println("freed with the thread: " + box.get().refersTo(null));
    }

    static final ScopedValue<Integer> LEVEL = ScopedValue.newInstance();
    static int overflow(int depth) { if (depth % 1000 == 0 && depth < 4000) Thread.yield(); return overflow(depth + 1) + 1; }
    static void bindForever(int level) { ScopedValue.where(LEVEL, level).run(() -> bindForever(level + 1)); }
    static void errors() {
        try { overflow(0); } catch (StackOverflowError e) { Thread.yield(); System.out.println("overflowed"); }
        ScopedValue.where(LEVEL, -7).run(() -> {
            try { bindForever(0); } catch (StackOverflowError e) { System.out.println("bound after overflow " + LEVEL.get()); }
        });
        System.out.println("still bound " + LEVEL.isBound());
        try { try { Thread.yield(); throw new IllegalStateException(); } finally { Thread.yield(); } }
        catch (IllegalStateException e) { System.out.println("trace " + own(e.getStackTrace())); }
        System.out.println("walk " + StackWalker.getInstance().walk(s -> s.map(StackWalker.StackFrame::getMethodName).toList()));
    }

    static volatile boolean spinning, stop;
    static void spin() { spinning = true; while (!stop) Thread.onSpinWait(); }
    static void enter(Object outer, Object inner) { synchronized (outer) { synchronized (inner) { stop = true; } } }
    static void traces() throws Exception {
        var lock = new StringBuffer();
        try (var executor = Executors.newThreadPerTaskExecutor(Thread.ofVirtual().name("dumped-", 0).factory())) {
            var threads = new LinkedBlockingQueue<Thread>();
            synchronized (lock) {
                executor.execute(() -> { threads.add(Thread.currentThread()); enter(new BitSet(), lock); });
                Thread blocked = threads.take();
                await(blocked, Thread.State.BLOCKED);
                executor.execute(() -> { threads.add(Thread.currentThread()); spin(); });
                while (!spinning) Thread.sleep(1);
                System.out.println("unmounted " + own(blocked.getStackTrace()) + ", mounted " + own(threads.take().getStackTrace()));
                Path file = Files.createTempDirectory("dump").resolve("threads.txt");
                ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
                String dump = Files.readString(file);
                Files.delete(file);
                Files.delete(file.getParent());
                for (String name : List.of("dumped-0", "dumped-1")) {
                    var lines = dump.substring(dump.indexOf(name)).lines().takeWhile(line -> !line.isBlank());
                    System.out.println(lines.filter(line -> line.matches(".*(dumped|- |VirtualStacks.(spin|enter)).*"))
                        .map(line -> line.replaceAll("app//|@\\w+|\\(.*| \\d{4}-.*", "").strip()).toList());
                }
            }
        }
    }

    // The class is reached by reflection so that this file compiles without special options.
    static void nestedContinuations() throws Exception {
        Class<?> type = Class.forName("jdk.internal.vm.Continuation"), scopeType = Class.forName("jdk.internal.vm.ContinuationScope");
        Object outerScope = scopeType.getConstructor(String.class).newInstance("outer"), innerScope = scopeType.getConstructor(String.class).newInstance("inner");
        Method run = type.getMethod("run"), isDone = type.getMethod("isDone"), leave = type.getMethod("yield", scopeType);
        Constructor<?> make = type.getConstructor(scopeType, Runnable.class);
        var log = new StringBuilder();
        interface Body extends Runnable {
            void call() throws Exception;
            default void run() { try { call(); } catch (Exception e) { throw new RuntimeException(e); } }
        }
        Object inner = make.newInstance(innerScope, (Body) () -> {
            for (int i = 0; i < 4; i++) { log.append(i); leave.invoke(null, i % 2 == 0 ? innerScope : outerScope); Thread.yield(); }
        });
        Object outer = make.newInstance(outerScope, (Body) () -> { while (!(boolean) isDone.invoke(inner)) { run.invoke(inner); log.append('i'); } });
        while (!(boolean) isDone.invoke(outer)) { run.invoke(outer); log.append('o'); System.gc(); }
        System.out.println("nested " + log);
    }

    public static void main(String[] args) throws Exception {
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            var results = executor.invokeAll(Collections.nCopies(6, () -> descend(600, 1, 1e200, "c", new int[1], 0, "f", 1, 0, new StringBuilder())));
            System.out.println("deep " + results.stream().map(Future::resultNow).distinct().toList());
        }
        invalidatedWhileSuspended();
        reachability();
        Thread.startVirtualThread(VirtualStacks::errors).join();
        traces();
        nestedContinuations();
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) { executor.submit(() -> { nestedContinuations(); return null; }).get(); }
    }
}
