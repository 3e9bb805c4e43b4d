// flags: -agentpath:./libCodeEvents.so -Xbatch --enable-native-access=ALL-UNNAMED
// modes: default
import java.util.function.IntUnaryOperator;

/** What a profiler needs to name an address: where compiled code and stubs lie, as they come and go, and on request. */
public class CodeEvents {
    public static final class Work implements IntUnaryOperator {
        @Override
        public int applyAsInt(int n) { return n * n + Integer.toString(n & 7).length(); }
    }

    static native boolean isLoaded();
    static native boolean isUnloaded();
    static native void replay();
    static native void requestDump();

    static void inOwnLoader() throws Exception {
        var work = (IntUnaryOperator) new ClassBytes.Loader().define(ClassBytes.of(Work.class)).getConstructor().newInstance();
        for (int i = 0; i < 100_000; i++) work.applyAsInt(i);
        Agent.await("CompiledMethodLoad", CodeEvents::isLoaded);
        replay();
        java.lang.ref.Reference.reachabilityFence(work);
    }

    public static void main(String[] args) throws Exception {
        inOwnLoader();
        Agent.await("CompiledMethodUnload", () -> { System.gc(); return isUnloaded(); });
        System.out.println("the code is unloaded with its class");
        requestDump();
    }
}
