// jdk: 28
// flags: --enable-preview -Djdk.virtualThreadScheduler.parallelism=2
// In dumps of a busy program, no reference leads nowhere, no id is used twice, and the roots lead to objects however they are held.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.invoke.*;
import java.lang.management.ManagementFactory;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

public class HeapDumpIsWhole {
    static class InClassValue {}
    static class InParkedVirtualThread {}
    static class InMountedVirtualThread {}
    static class InMethodHandle {}
    static class InFlatValue {}
    static class AtEndOfLargeArray {}
    public static class OfAnotherLoader {}

    value record Inner(InFlatValue held) {}
    value record Outer(Inner inner, byte mark) {}

    static final List<Object> KEPT = new ArrayList<>();
    static final Outer OUTER = new Outer(new Inner(new InFlatValue()), (byte) 1);
    static volatile Object sink;
    static volatile boolean isDone;

    static class Graph {
        final Map<Long, String> texts = new HashMap<>(), names = new HashMap<>();
        final Map<Long, List<Long>> edges = new HashMap<>();
        final Map<Long, Long> classOf = new HashMap<>(), superclassOf = new HashMap<>();
        final Map<Long, List<Byte>> fieldTypes = new HashMap<>();
        final Deque<Long> roots = new ArrayDeque<>();
        int twice;

        Graph(Path file) throws Exception {
            var in = skip(ByteBuffer.wrap(Files.readAllBytes(file)), 31);
            while (in.hasRemaining()) {
                int tag = in.get(), length = skip(in, 4).getInt();
                var body = skip(in, length).slice(in.position() - length, length);
                if (tag == 0x01) texts.put(body.getLong(), StandardCharsets.UTF_8.decode(body).toString());
                if (tag == 0x02) names.put(skip(body, 4).getLong(), texts.get(skip(body, 4).getLong()));
                while (tag == 0x1c && body.hasRemaining()) item(body);
            }
        }

        static ByteBuffer skip(ByteBuffer in, int bytes) { return in.position(in.position() + bytes); }

        static void value(ByteBuffer in, byte type, List<Long> targets) {
            if (type == 2) targets.add(in.getLong());
            else skip(in, 1 << (type & 3));
        }

        void item(ByteBuffer in) {
            int tag = in.get();
            long id = in.getLong();
            if (tag < 0x20) {
                roots.add(id);
                skip(in, tag == 0x05 ? 0 : 8);
                return;
            }
            var targets = new ArrayList<Long>();
            if (edges.put(id, targets) != null) twice++;
            skip(in, 4);
            switch (tag) {
                case 0x20 -> {
                    for (int i = 0; i < 6; i++) targets.add(in.getLong());
                    superclassOf.put(id, targets.getFirst());
                    for (int count = skip(in, 6).getChar(); count > 0; count--) value(in, skip(in, 8).get(), targets);
                    fieldTypes.put(id, new ArrayList<>());
                    for (int count = in.getChar(); count > 0; count--) fieldTypes.get(id).add(skip(in, 8).get());
                }
                case 0x21 -> {
                    targets.add(in.getLong());
                    classOf.put(id, targets.getFirst());
                    int end = in.getInt() + in.position();
                    for (long type = classOf.get(id); type != 0; type = superclassOf.get(type)) fieldTypes.get(type).forEach(field -> value(in, field, targets));
                    if (in.position() != end) throw new AssertionError("the size of a " + names.get(classOf.get(id)));
                }
                case 0x22 -> { for (int count = in.getInt(); count >= 0; count--) targets.add(in.getLong()); }
                default -> skip(in, in.getInt() << (in.get() & 3));
            }
        }

        void report() {
            var reached = new HashSet<>(List.of(0L));
            int dangling = 0;
            while (!roots.isEmpty()) {
                long id = roots.pop();
                if (!reached.add(id)) continue;
                if (edges.containsKey(id)) roots.addAll(edges.get(id));
                else dangling++;
            }
            var planted = reached.stream().map(id -> names.getOrDefault(classOf.get(id), "")).filter(name -> name.matches("HeapDumpIsWhole\\$(In[A-Z]|At|Of).*"));
            System.out.println("dangling " + dangling + ", twice " + twice + ", most are reached: " + (reached.size() > edges.size() * 0.9));
            System.out.println(planted.map(name -> name.substring(16)).sorted().toList());
        }
    }

    static Object ofAnotherLoader() throws Exception {
        var loader = new URLClassLoader(new java.net.URL[] {HeapDumpIsWhole.class.getProtectionDomain().getCodeSource().getLocation()}, null);
        return loader.loadClass(OfAnotherLoader.class.getName()).getConstructor().newInstance();
    }

    static void plant() throws Exception {
        var perClass = new ClassValue<Object>() {
            protected Object computeValue(Class<?> type) { return new InClassValue(); }
        };
        perClass.get(String.class);
        Object[] large = new Object[50_000];
        large[large.length - 1] = new AtEndOfLargeArray();
        KEPT.addAll(List.of(perClass, large, MethodHandles.constant(Object.class, new InMethodHandle()), ofAnotherLoader()));
        var ready = new CountDownLatch(2);
        KEPT.add(Thread.startVirtualThread(() -> {
            var local = new InParkedVirtualThread();
            ready.countDown();
            while (!isDone) LockSupport.park();
            sink = local;
        }));
        Thread.startVirtualThread(() -> {
            Object local = sink = new InMountedVirtualThread();
            ready.countDown();
            for (int i = 0; !isDone; i++) sink = List.of(new int[i % 100], new Outer[] {new Outer(null, (byte) i)});
            sink = local;
        });
        ready.await();
    }

    public static void main(String[] args) throws Exception {
        plant();
        for (boolean collectsFirst : List.of(false, true)) {
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(collectsFirst + ".hprof", collectsFirst);
        }
        isDone = true;
        for (String name : List.of("false.hprof", "true.hprof")) new Graph(Path.of(name)).report();
    }
}
