// flags: -agentpath:./libRefusals.so --enable-native-access=ALL-UNNAMED
/** What an agent is told when it lacks a capability, or passes a null pointer or a wrong argument. */
public class Refusals {
    static int field;

    static native void check(Thread current, Thread unstarted, Thread ended, Thread running, Object object, Class<?> primitive);

    public static void main(String[] args) throws Exception {
        Thread ended = Agent.start(Thread.ofPlatform(), "ended", () -> {});
        ended.join();
        Hold running = Hold.spinning(Thread.ofPlatform(), () -> { Hold.here(); return null; });
        check(Thread.currentThread(), new Thread(), ended, running.thread, new Object(), int.class);
        running.finish();
    }
}
