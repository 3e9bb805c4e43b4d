// Each corner of the library, as the first act of a fresh VM. Whatever the library expects the VM to have initialized
// is hidden by any earlier lambda or string concatenation, so nothing here uses one unless that is its act.
import java.io.*;
import java.lang.foreign.*;
import java.lang.invoke.*;
import java.lang.ref.*;
import java.lang.reflect.*;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

@Deprecated(since = "9")
public class FirstActs implements Serializable, InvocationHandler, Runnable {
    static final String ACTS = """
        get-field set-field call construct proxy annotation generics enum array handle var-handle updater hidden-class
        lambda concatenation record pattern serialization stack-walker overflow thread virtual-thread scoped-value pool
        reference direct-buffer arena downcall file format time charset digest service resource management logging""";

    public static int answer = 42;
    public volatile int count = 1;
    public List<String> names;
    record Point(int x) {}

    public static String greet(String name) { return name; }
    public Object invoke(Object proxy, Method method, Object[] arguments) { return method.getName(); }
    public void run() { count = 2; }
    static int overflow() { return overflow() + 1; }

    static Object act(String name) throws Throwable {
        Class<FirstActs> own = FirstActs.class;
        FirstActs it = new FirstActs();
        switch (name) {
            case "get-field": return own.getField("answer").get(null);
            case "set-field": own.getField("count").setInt(it, 5); return it.count;
            case "call": return own.getMethod("greet", String.class).invoke(null, "hello");
            case "construct": return own.getConstructor().newInstance().count;
            case "proxy": return Proxy.newProxyInstance(own.getClassLoader(), new Class<?>[] {Runnable.class}, it).toString();
            case "annotation": return own.getAnnotation(Deprecated.class).since();
            case "generics": return own.getField("names").getGenericType();
            case "enum": return EnumSet.allOf(Thread.State.class);
            case "array": return Array.get(Array.newInstance(double.class, 2, 2), 1).getClass();
            case "handle": return MethodHandles.lookup().findStaticGetter(own, "answer", int.class).invoke();
            case "var-handle": return MethodHandles.lookup().findVarHandle(own, "count", int.class).getAndAdd(it, 1);
            case "updater": return AtomicIntegerFieldUpdater.newUpdater(own, "count").incrementAndGet(it);
            case "hidden-class":
                return MethodHandles.lookup().defineHiddenClass(own.getResourceAsStream("Blank.class").readAllBytes(), true).lookupClass().isHidden();
            case "lambda": return ((Callable<String>) () -> name).call();
            case "concatenation": return name + answer;
            case "record": return new Point(3).toString();
            case "pattern": return switch ((Object) name) { case Integer number -> "number"; case String text -> "text"; default -> "other"; };
            case "serialization":
                var bytes = new ByteArrayOutputStream();
                new ObjectOutputStream(bytes).writeObject(it);
                return ((FirstActs) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject()).count;
            case "stack-walker": return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).getCallerClass();
            case "overflow": try { return overflow(); } catch (StackOverflowError error) { return error.getStackTrace()[0].getMethodName(); }
            case "thread": Thread thread = new Thread(it); thread.start(); thread.join(); return it.count;
            case "virtual-thread": Thread.startVirtualThread(it).join(); return it.count;
            case "scoped-value": ScopedValue.where(ScopedValue.newInstance(), name).run(it); return it.count;
            case "pool": CompletableFuture.runAsync(it).get(); return it.count;
            case "reference":
                var queue = new ReferenceQueue<Object>();
                var reference = new PhantomReference<>(new Object(), queue);
                System.gc();
                return queue.remove() == reference;
            case "direct-buffer": return ByteBuffer.allocateDirect(8).putLong(0, 7).get(7);
            case "arena": try (Arena arena = Arena.ofShared()) { return arena.allocateFrom(name).getString(0); }
            case "downcall":
                Linker linker = Linker.nativeLinker();
                return linker.downcallHandle(linker.defaultLookup().findOrThrow("abs"), FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.JAVA_INT)).invoke(-9);
            case "file": return Files.readString(Files.writeString(Path.of("first"), name));
            case "format": return String.format(Locale.ROOT, "%5.2f", Math.PI);
            case "time": return java.time.Instant.EPOCH.atZone(java.time.ZoneId.of("Europe/Oslo"));
            case "charset": return "\u3042".getBytes("Shift_JIS").length;
            case "digest": return java.security.MessageDigest.getInstance("SHA-256").digest()[0];
            case "service": return ServiceLoader.load(java.nio.file.spi.FileSystemProvider.class).iterator().hasNext();
            case "resource": return Object.class.getResourceAsStream("Object.class").read();
            case "management": return java.lang.management.ManagementFactory.getThreadMXBean().getThreadInfo(Thread.currentThread().threadId()).getThreadName();
            case "logging": return System.getLogger(name).isLoggable(System.Logger.Level.INFO);
            default: throw new IllegalArgumentException(name);
        }
    }

    public static void main(String[] args) throws Throwable {
        if (args.length > 0) {
            System.out.println(act(args[0]));
            return;
        }
        var results = new ArrayList<Future<String>>();
        try (var pool = Executors.newFixedThreadPool(2)) {
            for (String name : ACTS.split("\\s+")) results.add(pool.submit(() -> {
                Process child = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "--enable-native-access=ALL-UNNAMED",
                        "-cp", System.getProperty("java.class.path"), "FirstActs", name).redirectErrorStream(true).start();
                return name + ": " + child.inputReader().lines().toList() + ", status " + child.waitFor();
            }));
        }
        for (var result : results) System.out.println(result.get());
    }
}

class Blank {}
