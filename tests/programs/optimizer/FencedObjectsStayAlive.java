// flags: -Xbatch
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;

/**
 * Each loop reads its owner once, before its first trip, and is left with no use for it but the fence. Another thread
 * then drops the owner and collects. A loop that goes on using the owner's data must have kept the owner.
 */
public class FencedObjectsStayAlive {
    static final class Owner {
        final long[] data = new long[64];
    }

    record Wrapper(Owner owner) {}

    static Owner shared;

    static void direct(long trips) {
        for (long trip = 0; trip < trips; trip++) {
            Owner owner = shared;
            if (owner == null) return;
            owner.data[(int) trip & 63] = trip;
            Reference.reachabilityFence(owner);
        }
    }

    static void throughObjectThatIsNeverAllocated(long trips) {
        for (long trip = 0; trip < trips; trip++) {
            Wrapper wrapper = new Wrapper(shared);
            if (wrapper.owner == null) return;
            wrapper.owner.data[(int) trip & 63] = trip;
            Reference.reachabilityFence(wrapper);
        }
    }

    static void aroundVectorLoop(long trips) {
        for (long trip = 0; trip < trips; trip++) {
            for (int i = 0; i < 64; i++) {
                Owner owner = shared;
                if (owner == null) return;
                owner.data[i] = trip;
                Reference.reachabilityFence(owner);
            }
        }
    }

    static boolean staysAlive(java.util.function.LongConsumer loop) throws InterruptedException {
        shared = new Owner();
        for (int i = 0; i < 6000; i++) loop.accept(40);
        long[] data = shared.data;
        WeakReference<Owner> watched = new WeakReference<>(shared);
        Thread user = Thread.ofPlatform().daemon().start(() -> loop.accept(1L << 60));
        while (java.util.Arrays.stream(data).max().getAsLong() < 1000) Thread.sleep(1);
        shared = null;
        System.gc();
        if (!watched.refersTo(null)) return true;
        user.join(5000);
        return !user.isAlive();
    }

    public static void main(String[] args) throws InterruptedException {
        System.out.println(staysAlive(FencedObjectsStayAlive::direct));
        System.out.println(staysAlive(FencedObjectsStayAlive::throughObjectThatIsNeverAllocated));
        System.out.println(staysAlive(FencedObjectsStayAlive::aroundVectorLoop));
    }
}
