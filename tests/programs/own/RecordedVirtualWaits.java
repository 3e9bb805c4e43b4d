// modes: default
import java.nio.file.Path;
import java.time.Duration;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

/** A virtual thread that leaves its carrier for a monitor gets an event, with the stack that it had. */
public class RecordedVirtualWaits {
    static class Door {}

    static void visit(Door door) {
        synchronized (door) {
            try { door.wait(); } catch (InterruptedException e) { throw new AssertionError(e); }
        }
    }

    static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }

    public static void main(String[] args) throws Exception {
        Path file = Path.of("waits.jfr");
        try (var recording = new Recording()) {
            recording.enable("jdk.JavaMonitorEnter").withThreshold(Duration.ZERO).withStackTrace();
            recording.enable("jdk.JavaMonitorWait").withThreshold(Duration.ZERO).withStackTrace();
            recording.start();
            var door = new Door();
            Thread visitor;
            synchronized (door) { await(visitor = Thread.ofVirtual().name("visitor").start(() -> visit(door)), Thread.State.BLOCKED); }
            await(visitor, Thread.State.WAITING);
            synchronized (door) { door.notify(); }
            visitor.join();
            recording.dump(file);
        }
        for (RecordedEvent event : RecordingFile.readAllEvents(file)) {
            if (!event.getThread().isVirtual() || !event.getClass("monitorClass").getName().endsWith("Door")) continue;
            var waker = event.getThread(event.hasField("notifier") ? "notifier" : "previousOwner");
            var methods = event.getStackTrace().getFrames().stream().map(frame -> frame.getMethod().getName()).toList();
            System.out.println(event.getEventType().getName() + ": " + event.getThread().getJavaName() + " after " + waker.getJavaName()
                    + " in " + methods.subList(0, methods.indexOf("visit") + 1));
        }
    }
}
