// A volatile store is ordered before a later volatile load.
import java.util.concurrent.atomic.AtomicInteger;

public class StoreLoadOrder {
    static class Flags { volatile int x, y; int sawX, sawY; }

    public static void main(String[] args) throws Exception {
        int reordered = 0;
        for (int round = 0; round < 40; round++) {
            Flags[] all = new Flags[20_000];
            java.util.Arrays.setAll(all, i -> new Flags());
            var ready = new AtomicInteger();
            Thread t = Thread.ofPlatform().start(() -> { ready.set(1); for (Flags f : all) { f.x = 1; f.sawY = f.y; } });
            while (ready.get() == 0) Thread.yield();
            for (Flags f : all) { f.y = 1; f.sawX = f.x; }
            t.join();
            for (Flags f : all) if (f.sawX + f.sawY == 0) reordered++;
        }
        System.out.println("store-load reorderings: " + reordered);
    }
}
