// modes: default
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.util.*;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

/** What a program's own event classes can do. */
public class EventClasses {
    static class Everything extends Event {
        boolean z; byte b; char c; short s; int i; long j; float f; double d;
        String text; Class<?> type; Thread thread;
        transient int leftOut;
    }

    @StackTrace(false)
    abstract static class Base extends Event { int inherited; }
    static class Middle extends Base { int middle; }
    static class Leaf extends Middle { int leaf; }

    @Registered(false)
    static class Late extends Event { int number; }

    @Enabled(false)
    static class Off extends Event {}

    /** Hot, and compiled, before anything records. */
    static class Hot extends Event { int number; }

    static class Initializing extends Event {
        static { System.out.println("registered before its initializer: " + EventType.getEventType(Initializing.class).getName()); }
    }

    public static class Least extends SettingControl {
        volatile int least;
        @Override public String combine(Set<String> values) { return Collections.min(values); }
        @Override public void setValue(String value) { least = Integer.parseInt(value); }
        @Override public String getValue() { return String.valueOf(least); }
    }

    static class Filtered extends Event {
        int size;
        @SettingDefinition boolean least(Least setting) { return size >= setting.least; }
    }

    @Period("endChunk") @StackTrace(false)
    static class Gauge extends Event { int level = 7; }

    public static class Guest extends Event implements Runnable {
        String word = "from a loader that is gone";
        @Override public void run() { commit(); }
    }

    static void hot(int number) {
        var event = new Hot();
        event.number = number;
        event.commit();
    }

    static void late(int number) {
        var event = new Late();
        event.number = number;
        event.commit();
    }

    static WeakReference<ClassLoader> runGuest() throws Exception {
        byte[] bytes;
        try (InputStream in = EventClasses.class.getResourceAsStream("EventClasses$Guest.class")) { bytes = in.readAllBytes(); }
        var loader = new ClassLoader("guests", ClassLoader.getPlatformClassLoader()) {
            final Class<?> guest = defineClass(null, bytes, 0, bytes.length);
            @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
                return Class.forName(name, false, EventClasses.class.getClassLoader());
            }
        };
        ((Runnable) loader.guest.getConstructor().newInstance()).run();
        return new WeakReference<>(loader);
    }

    static void commitAll() throws Exception {
        var all = new Everything();
        all.z = true; all.b = -1; all.c = '\uffff'; all.s = -2; all.i = Integer.MIN_VALUE; all.j = -3; all.f = 0.5f; all.d = -0.0;
        all.text = "lone \ud800 surrogate"; all.type = int[][].class; all.thread = Thread.currentThread();
        all.commit();
        all = new Everything();
        all.text = "x".repeat(300_000);
        all.commit();

        var leaf = new Leaf();
        leaf.inherited = 1; leaf.middle = 2; leaf.leaf = 3;
        leaf.commit();
        new Middle().commit();
        new Off().commit();
        late(1);
        FlightRecorder.register(Late.class);
        late(2);
        FlightRecorder.unregister(Late.class);
        late(3);
        hot(-1);
        for (int size = 3; size < 7; size++) {
            var filtered = new Filtered();
            filtered.size = size;
            filtered.commit();
        }
        var factory = EventFactory.create(List.of(new AnnotationElement(Name.class, "EventClasses$Made")), List.of(new ValueDescriptor(int.class, "value")));
        Event made = factory.newEvent();
        made.set(0, 42);
        made.commit();
        Thread.ofVirtual().name("fiber").start(() -> hot(-2)).join();
        var loader = runGuest();
        for (int tries = 0; tries < 3 && loader.get() != null; tries++) System.gc();
    }

    static String describe(Object value) {
        return switch (value) {
            case null -> "null";
            case RecordedClass type -> type.getName();
            case RecordedThread thread -> thread.getJavaName() + (thread.isVirtual() ? " (virtual)" : "") + " in " + thread.getThreadGroup().getName();
            case RecordedStackTrace trace -> trace.getFrames().get(0).getMethod().getName() + ":" + trace.getFrames().get(0).getLineNumber();
            case String text when text.length() > 100 -> text.length() + " letters";
            case String text -> text.replace("\ud800", "<d800>");
            case Character letter -> "char " + (int) letter;
            default -> value.toString();
        };
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 300_000; i++) hot(i);
        System.out.println("enabled with no recording: " + new Hot().isEnabled());
        new Initializing();
        FlightRecorder.addPeriodicEvent(Gauge.class, () -> new Gauge().commit());
        Path file = Path.of("events.jfr");
        try (var recording = new Recording()) {
            recording.enable(Filtered.class).with("least", "5");
            recording.start();
            System.out.println("enabled in one: " + new Hot().isEnabled() + ", unless it says otherwise: " + new Off().isEnabled());
            commitAll();
            recording.stop();
            recording.dump(file);
        }
        System.out.println("enabled after it: " + new Hot().isEnabled());

        List<RecordedEvent> events = new ArrayList<>(RecordingFile.readAllEvents(file));
        events.sort(Comparator.comparing(RecordedEvent::getStartTime));
        for (RecordedEvent event : events) {
            if (!event.getEventType().getName().startsWith("EventClasses$")) continue;
            var line = new StringJoiner(", ", event.getEventType().getName() + ": ", "");
            event.getFields().stream().skip(2).forEach(field -> line.add(field.getName() + "=" + describe(event.getValue(field.getName()))));
            System.out.println(line);
        }
    }
}
