// modes: default
// flags: -Xmx256m
// Locks that needed a monitor once give it back, though the program allocates nothing and so causes no collection.
import java.nio.file.*;

public class ManyIdleMonitors {
    static int entered;

    static long resident() throws Exception {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(each -> each.startsWith("VmRSS")).findAny().get();
        return Long.parseLong(line.replaceAll("\\D", "")) << 10;
    }

    public static void main(String[] args) throws Exception {
        Object[] objects = new Object[2_500_000];
        for (int i = 0; i < objects.length; i++) objects[i] = new Object();
        int hash = objects[0].hashCode();
        long before = resident();
        for (Object object : objects) {
            synchronized (object) { synchronized (objects) { synchronized (object) { entered++; } } }
        }
        System.out.println(entered + " entered, same hash " + (hash == objects[0].hashCode()) + ", small " + (resident() - before < 100 << 20));
    }
}
