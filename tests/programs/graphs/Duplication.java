// flags: --enable-preview
/** Objects of different classes meet in one variable, and are still not allocated. */
public class Duplication {
    sealed interface Outcome {}
    value record Done(int result) implements Outcome {}
    value record Failed(long code, String why) implements Outcome {}
    record Retry(int delay) implements Outcome {}
    enum Cancelled implements Outcome { ONLY }

    static Outcome kept;

    static Outcome attempt(int x) {
        return switch (x & 3) {
            case 0 -> new Failed(x, "no");
            case 1 -> new Retry(x + 1);
            case 2 -> Cancelled.ONLY;
            default -> new Done(3 * x);
        };
    }

    // final: no New, no Call
    static long matched(int x) {
        return switch (attempt(x)) {
            case Done(int result) -> result;
            case Failed(long code, String why) -> -code;
            case Retry(int delay) -> delay;
            case Cancelled cancelled -> 0;
        };
    }

    // snapshot: scheduling
    // final: no New
    static int objectOrNull(int x) {
        Retry retry = (x & 1) == 0 ? null : new Retry(x);
        return retry == null ? -1 : retry.delay;
    }

    // final: no New
    static int newOrOld(int x, Retry old) {
        return ((x & 1) == 0 ? old : new Retry(x)).delay;
    }

    // final: 1 CardMark
    static void escapesAnyway(int x) {
        kept = (x & 1) == 0 ? new Done(x) : new Retry(x);
    }

    public static void main(String[] args) {
        Retry old = new Retry(7);
        for (int i = 0; i < 1000; i++) {
            matched(i);
            objectOrNull(i);
            newOrOld(i, old);
            escapesAnyway(i);
        }
    }
}
