// flags: -Xmx1g
// modes: default
import java.nio.file.Files;
import java.nio.file.Path;

/** A process that has dropped its data and then does nothing gives the memory back, with no call of System.gc(). */
public class IdleHeapShrinks {
    static Object[] data;

    static long residentMegabytes() throws Exception {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(each -> each.startsWith("VmRSS")).findFirst().orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", "")) / 1024;
    }

    public static void main(String[] args) throws Exception {
        data = new Object[300_000];
        for (int i = 0; i < data.length; i++) data[i] = new byte[1000];
        long full = residentMegabytes();
        data = null;
        for (int seconds = 0; seconds < 90 && residentMegabytes() > full - 200; seconds++) Thread.sleep(1000);
        System.out.println("gave memory back: " + (residentMegabytes() <= full - 200));
    }
}
