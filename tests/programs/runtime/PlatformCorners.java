// flags: --add-opens=java.base/java.lang=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow
// Corners of the platform that frameworks reach: packages, loaders, allocation without constructors, beans and signals.
import java.io.*;
import java.lang.invoke.*;
import java.lang.management.*;
import java.lang.reflect.*;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.*;
import sun.misc.Unsafe;

public class PlatformCorners {
    static void show(String title, Callable<?> action) {
        try {
            System.out.println(title + ": " + action.call());
        } catch (Throwable e) {
            System.out.println(title + ": " + e.getClass().getName());
        }
    }

    static class Plain implements Cloneable {
        int number = 7;
        String text = "x";
        @Override public Plain clone() throws CloneNotSupportedException { return (Plain) super.clone(); }
    }
    static class Late { static { System.out.println("Late is initialized"); } }
    enum Shade { DARK { } }

    public static void main(String[] args) throws Exception {
        Field theUnsafe = Unsafe.class.getDeclaredField("theUnsafe");
        theUnsafe.setAccessible(true);
        Unsafe unsafe = (Unsafe) theUnsafe.get(null);

        Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (proxy, method, arguments) -> null);
        show("packages", () -> Arrays.stream(Package.getPackages()).map(Package::getName).anyMatch("java.lang"::equals));
        for (Class<?> type : List.of(Plain.class, Plain.class, Late.class, Number.class, List.class, int.class, int[].class, Class.class)) {
            show("allocate " + type.getSimpleName(), () -> unsafe.allocateInstance(type) instanceof Plain plain ? plain.number : "made");
        }
        show("clone", () -> { Plain plain = new Plain(); synchronized (plain) { plain.hashCode(); Plain copy = plain.clone(); return copy.number + copy.text + Thread.holdsLock(copy) + Thread.holdsLock(plain); } });
        show("array clone", () -> Arrays.toString(new byte[] {1, 2, 3}.clone()) + Arrays.toString(new String[] {"a"}.clone()) + new long[0].clone().length);
        show("lengths", () -> Array.getLength(new int[0]) + " " + Array.getLength(Array.newInstance(String.class, 3)));
        show("length of no array", () -> Array.getLength("x"));
        show("negative length", () -> Array.newInstance(int.class, -1));
        show("array of void", () -> Array.newInstance(void.class, 1));
        show("superclasses", () -> Arrays.asList(int[].class.getSuperclass(), List.class.getSuperclass(), int.class.getSuperclass(), Shade.DARK.getClass().getSuperclass()));
        for (String name : List.of("", "[V", "[Ljava.lang.String", "java/lang/String", "Ljava.lang.String;", "[[LPlatformCorners;", "int", "a\0b")) {
            show("forName " + name.replace('\0', '0'), () -> Class.forName(name));
        }
        show("loaded by the application's loader", () -> {
            Method find = ClassLoader.class.getDeclaredMethod("findLoadedClass", String.class);
            find.setAccessible(true);
            return find.invoke(ClassLoader.getSystemClassLoader(), "PlatformCorners$Plain") + " " + find.invoke(ClassLoader.getSystemClassLoader(), "Absent");
        });
        show("serialization constructor", () -> sun.reflect.ReflectionFactory.getReflectionFactory()
                .newConstructorForSerialization(Plain.class, Object.class.getConstructor()).newInstance() instanceof Plain plain ? plain.text : "other");
        show("serial version", () -> ObjectStreamClass.lookup(java.util.concurrent.atomic.AtomicReference[].class).getSerialVersionUID());
        show("handle proxy", () -> MethodHandleProxies.asInterfaceInstance(Callable.class, MethodHandles.constant(String.class, "yes")).call());

        show("mapped file", () -> {
            try (FileChannel channel = FileChannel.open(Path.of("mapped"), StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
                MappedByteBuffer buffer = channel.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 16);
                buffer.putInt(0, 5);
                buffer.force().load();
                return buffer.getInt(0);
            }
        });
        show("signal", () -> {
            var handled = new CompletableFuture<String>();
            sun.misc.Signal.handle(new sun.misc.Signal("USR1"), signal -> handled.complete(signal.getName()));
            sun.misc.Signal.raise(new sun.misc.Signal("USR1"));
            return handled.get();
        });

        show("every attribute of every bean", () -> {
            System.gc();
            MBeanServer server = ManagementFactory.getPlatformMBeanServer();
            List<String> broken = new ArrayList<>();
            for (ObjectName name : server.queryNames(new ObjectName("java.*:*"), null)) {
                for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                    try {
                        server.getAttribute(name, attribute.getName());
                    } catch (RuntimeMBeanException e) {
                        if (!attribute.getName().matches(".*(Threshold|Contention).*")) broken.add(name + " " + attribute.getName());
                    }
                }
            }
            return broken;
        });
        show("pools outside the heap", () -> ManagementFactory.getMemoryPoolMXBeans().stream().anyMatch(pool -> pool.getType() == MemoryType.NON_HEAP && pool.getName().equals("Metaspace") && pool.getUsage().getUsed() > 0));
        show("compile time", () -> ManagementFactory.getCompilationMXBean() == null || ManagementFactory.getCompilationMXBean().getTotalCompilationTime() >= 0);
        show("held locks", () -> {
            ReentrantLock lock = new ReentrantLock();
            lock.lock();
            ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(new long[] {Thread.currentThread().threadId()}, true, true)[0];
            lock.unlock();
            return Arrays.stream(info.getLockedSynchronizers()).map(LockInfo::getClassName).toList();
        });
        show("all traces", () -> Thread.getAllStackTraces().get(Thread.currentThread()).length > 2);
    }
}
