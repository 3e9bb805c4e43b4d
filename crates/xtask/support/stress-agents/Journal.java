import java.util.ArrayDeque;
import java.util.Map;
import java.util.TreeMap;

/** Counts what the debugger does, and remembers the latest for when something fails. */
final class Journal {
    private static final int REMEMBERED = 30;

    private final Map<String, Integer> counts = new TreeMap<>();
    private final ArrayDeque<String> latest = new ArrayDeque<>();
    private long lastEntryNanos = System.nanoTime();

    synchronized void add(String action, Object details) {
        counts.merge(action, 1, Integer::sum);
        note(action + ": " + details);
    }

    synchronized void note(String text) {
        if (latest.size() == REMEMBERED) {
            latest.removeFirst();
        }
        latest.addLast(text);
        lastEntryNanos = System.nanoTime();
    }

    synchronized long silentSeconds() {
        return (System.nanoTime() - lastEntryNanos) / 1_000_000_000;
    }

    synchronized String counts() {
        return counts.toString();
    }

    synchronized String latest() {
        return String.join("\n", latest);
    }
}
