// modes: default
// A heap that the system will not let grow to -Xmx throws an error that the program can recover from.
import java.util.*;

public class HeapRefusedBySystem {
    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            for (String size : new String[] {"200", "300000"}) {
                String limited = "ulimit -d 250000; exec \"$0/bin/java\" -XX:ActiveProcessorCount=2 -Xmx1g -cp \"$1\" HeapRefusedBySystem $2";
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
