// flags: -agentpath:./libCallTraces.so -Xbatch --enable-native-access=ALL-UNNAMED
// record with: -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints
// modes: default
// AsyncGetCallTrace, from a signal handler: in inlined code, in a native method, and with too little room.
import java.util.*;
import java.util.stream.Collectors;

public class CallTraces {
    static native void begin(int depth);

    static native void spinInC();

    static native boolean isDone();

    static native String traces();

    static long sink;

    static long scramble(long x) {
        x = (x ^ x >>> 31) * 0x9e3779b97f4a7c15L;
        x = (x ^ x >>> 29) * 0xbf58476d1ce4e5b9L;
        x = (x ^ x >>> 27) * 0x94d049bb133111ebL;
        return (x ^ x >>> 32) * 0xc4ceb9fe1a85ec53L;
    }

    static void round() {
        long x = sink;
        for (int i = 0; i < 5000; i++) x = scramble(x + i);
        sink = x;
    }

    static void printCommonest() {
        var counts = traces().lines().collect(Collectors.groupingBy(line -> line, Collectors.counting()));
        System.out.println(Collections.max(counts.entrySet(), Map.Entry.comparingByValue()).getKey());
    }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) round();
        for (int depth : new int[] {8, 2}) {
            begin(depth);
            while (!isDone()) round();
            printCommonest();
        }
        begin(8);
        spinInC();
        printCommonest();
    }
}
