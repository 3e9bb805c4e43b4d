// modes: default
// A heap that the system will not let grow to -Xmx throws an error that the program can recover from.
import java.util.*;

public class HeapRefusedBySystem {
    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            // Under a higher limit eden is larger, and more objects want to be promoted when the system refuses.
            for (String[] trial : new String[][] {{"200", "250000"}, {"300000", "250000"}, {"200", "400000"}, {"40", "450000"}}) {
                String size = trial[0], limited = "ulimit -d " + trial[1] + "; exec \"$0/bin/java\" -XX:ActiveProcessorCount=2 -Xmx1g -cp \"$1\" HeapRefusedBySystem $2";
                var child = new ProcessBuilder("sh", "-c", limited, System.getProperty("java.home"), System.getProperty("java.class.path"), size);
                System.out.println("status " + child.inheritIO().start().waitFor());
            }
            return;
        }
        List<byte[]> kept = new LinkedList<>();
        try {
            while (true) kept.add(new byte[Integer.parseInt(args[0])]);
        } catch (OutOfMemoryError e) {
            kept = null;
            System.out.println(e.getMessage());
        }
        Thread.ofPlatform().start(() -> System.out.println(String.format("recovered with %d bytes", new byte[20 << 20].length))).join();
    }
}
