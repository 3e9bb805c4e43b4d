// modes: default
// jdk: 28
// flags: --enable-preview
import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.concurrent.TimeUnit;

/**
 * Heap dumps, on request and on OutOfMemoryError, are standard HPROF in which a reader finds planted objects.
 * Value objects in fields and arrays appear as ordinary instances, however the VM lays them out.
 */
public class HeapDumps {
    value record Point(short x, short y) {}
    value record Tagged(String tag, long weight, double share) {}
    static class Base { long serial = 1L << 40; }
    static class Dropped {}

    static class Planted extends Base {
        String name;
        boolean open = true;
        int[] numbers = {3, -4, 5};
        Point corner = new Point((short) 7, (short) -8);
        Point[] path = {new Point((short) 1, (short) 2), null, new Point((short) 3, (short) 4)};
        Tagged[] tags = {new Tagged("first", 10, 0.25), new Tagged(null, 20, 0.75)};

        Planted(String name) { this.name = name; }
    }

    static class Hprof {
        record Ref(long id) {}
        record Field(long name, int type) {}
        record Shape(long parent, List<Field> fields) {}
        record Instance(long type, ByteBuffer data) {}

        final Map<Long, String> texts = new HashMap<>(), classNames = new HashMap<>();
        final Map<Long, Shape> shapes = new HashMap<>();
        final Map<Long, Instance> instances = new HashMap<>();
        final Map<Long, List<Object>> arrays = new HashMap<>();
        final Set<Long> frameRoots = new HashSet<>();
        final int idSize;

        Hprof(String file) throws IOException {
            var in = ByteBuffer.wrap(Files.readAllBytes(Path.of(file)));
            System.out.println(file + ": " + StandardCharsets.UTF_8.decode(take(in, 19)).toString().trim());
            idSize = in.getInt();
            take(in, 8);
            while (in.hasRemaining()) {
                int tag = take(in, 5).get();
                ByteBuffer body = take(in, in.getInt());
                switch (tag) {
                    case 0x01 -> texts.put(id(body), StandardCharsets.UTF_8.decode(body).toString());
                    case 0x02 -> classNames.put(id(skip(body, 4)), texts.get(id(skip(body, 4))));
                    case 0x0c, 0x1c -> { while (body.hasRemaining()) readHeapRecord(body); }
                    default -> {}
                }
            }
        }

        static ByteBuffer skip(ByteBuffer in, int bytes) { return in.position(in.position() + bytes); }
        static ByteBuffer take(ByteBuffer in, int bytes) { return skip(in, bytes).slice(in.position() - bytes, bytes); }
        long id(ByteBuffer in) { return idSize == 8 ? in.getLong() : in.getInt(); }

        Object read(ByteBuffer in, int type) {
            return switch (type) {
                case 2 -> new Ref(id(in));
                case 4 -> in.get() != 0;
                case 5 -> in.getChar();
                case 6 -> in.getFloat();
                case 7 -> in.getDouble();
                case 8 -> in.get();
                case 9 -> in.getShort();
                case 10 -> in.getInt();
                case 11 -> in.getLong();
                default -> throw new AssertionError("basic type " + type);
            };
        }

        void readHeapRecord(ByteBuffer in) {
            int tag = in.get() & 0xff;
            long id = id(in);
            switch (tag) {
                case 0xff, 0x05, 0x07 -> {}
                case 0x01 -> id(in);
                case 0x04, 0x06 -> skip(in, 4);
                case 0x02, 0x08 -> skip(in, 8);
                case 0x03 -> { frameRoots.add(id); skip(in, 8); }
                case 0x20 -> {
                    var shape = new Shape(id(skip(in, 4)), new ArrayList<>());
                    skip(in, 5 * idSize + 4);
                    for (int constants = in.getChar(); constants > 0; constants--) read(skip(in, 2), in.get());
                    for (int statics = in.getChar(); statics > 0; statics--) read(skip(in, idSize), in.get());
                    for (int fields = in.getChar(); fields > 0; fields--) shape.fields().add(new Field(id(in), in.get()));
                    shapes.put(id, shape);
                }
                case 0x21 -> instances.put(id, new Instance(id(skip(in, 4)), take(in, in.getInt())));
                case 0x22, 0x23 -> {
                    int length = skip(in, 4).getInt();
                    int type = tag == 0x22 ? 2 : in.get();
                    if (tag == 0x22) id(in);
                    var start = new ArrayList<>();
                    for (int i = 0; i < length; i++) if (read(in, type) instanceof Object element && i < 20) start.add(element);
                    arrays.put(id, start);
                }
                default -> throw new AssertionError("heap record " + tag);
            }
        }

        String show(Object item) {
            if (!(item instanceof Ref(long id))) return item.toString();
            if (id == 0) return "null";
            if (arrays.containsKey(id)) return arrays.get(id).stream().map(this::show).toList().toString();
            Instance instance = Objects.requireNonNull(instances.get(id), "a reference to nothing in the dump");
            var data = instance.data().duplicate();
            var fields = new TreeMap<String, Object>();
            for (Shape shape = shapes.get(instance.type()); shape != null; shape = shapes.get(shape.parent())) {
                for (Field field : shape.fields()) fields.put(texts.get(field.name()), read(data, field.type()));
            }
            String type = classNames.get(instance.type());
            if (type.equals("java/lang/String")) {
                return String.join("", arrays.get(((Ref) fields.get("value")).id()).stream().map(b -> Character.toString((Byte) b)).toList());
            }
            fields.replaceAll((_, field) -> show(field));
            return type.replace("HeapDumps$", "") + fields;
        }

        List<String> all(Class<?> type) {
            return instances.keySet().stream().filter(id -> type.getName().equals(classNames.get(instances.get(id).type())))
                    .map(id -> (frameRoots.contains(id) ? "held by a frame: " : "") + show(new Ref(id))).sorted().toList();
        }
    }

    static volatile Object held;

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            var local = new Planted("in a local");
            var hoard = new ArrayList<long[]>();
            while (hoard.size() < 1000) hoard.add(new long[100_000]);
            held = List.of(local, hoard);
            return;
        }
        held = new Dropped();
        held = new Planted[] {new Planted("in a static")};
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap("asked.hprof", true);
        var asked = new Hprof("asked.hprof");
        System.out.println(asked.all(Planted.class) + "\nunreachable: " + asked.all(Dropped.class));

        Process child = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "--enable-preview", "-Xmx32m",
                "-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=full.hprof", "-cp", System.getProperty("java.class.path"), "HeapDumps", "fill")
                .redirectErrorStream(true).redirectOutput(ProcessBuilder.Redirect.DISCARD).start();
        try {
            System.out.println("exit " + (child.waitFor(30, TimeUnit.SECONDS) ? child.exitValue() : "never"));
        } finally {
            child.destroyForcibly();
        }
        System.out.println(new Hprof("full.hprof").all(Planted.class));
    }
}
