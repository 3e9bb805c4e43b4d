// modes: default
// Addresses that the VM only reserves do not count against `ulimit -d`, as they would not on a system that never overcommits.
public class DataLimit {
    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            byte[][] kept = new byte[40][];
            for (int i = 0; i < kept.length; i++) kept[i] = new byte[1 << 20];
            System.out.println("ran with " + args[0] + ", and kept " + kept.length + " MB");
            return;
        }
        for (String heap : new String[] {"-Xmx1g", "-Xmx20g", "-Xmx60g"}) {
            String limited = "ulimit -d 700000; exec \"$0/bin/java\" -XX:ActiveProcessorCount=2 -XX:+UseSerialGC -Xms8m $2 -cp \"$1\" DataLimit $2";
            new ProcessBuilder("sh", "-c", limited, System.getProperty("java.home"), System.getProperty("java.class.path"), heap).inheritIO().start().waitFor();
        }
    }
}
