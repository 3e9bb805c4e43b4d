/** Objects and locks that escape analysis removes, and those that it must keep. */
public class Escape {
    static final class Point {
        int x, y;

        Point(int x, int y) { this.x = x; this.y = y; }
        synchronized int sum() { return x + y; }
    }

    static Point kept;

    // snapshot: escape analysis
    // final: no New, no Lock, no Unlock, no Call
    static int local(int x, int y) {
        return new Point(x, y).sum();
    }

    // snapshot: scheduling
    // final: 1 New
    static int escapesOnOnePath(int x) {
        Point point = new Point(x, 1);
        if ((x & 7) == 0) kept = point;
        return x + 1;
    }

    // final: no New
    static int merged(int x) {
        Point point = (x & 1) == 0 ? new Point(x, 1) : new Point(2, x);
        return point.x * point.y;
    }

    // final: no New, no Store
    static int changedInLoop(int n) {
        Point point = new Point(0, 1);
        for (int i = 0; i < n; i++) point.x += point.y++;
        return point.x;
    }

    // final: no NewArray
    static int smallArray(int x) {
        int[] pair = { x, x + 1 };
        return pair[0] * pair[1];
    }

    // final: no New, no Call
    static int boxed(int x) {
        Integer box = x;
        return box + 1;
    }

    // final: no New, no Call
    static int lambda(int x) {
        java.util.function.IntUnaryOperator add = y -> x + y;
        return add.applyAsInt(3);
    }

    // final: 1 Lock, 1 Unlock
    static int sharedLock(Point point) {
        return point.sum();
    }

    public static void main(String[] args) {
        for (int i = 0; i < 1000; i++) {
            local(i, i);
            escapesOnOnePath(i);
            merged(i);
            changedInLoop(i & 3);
            smallArray(i);
            boxed(i);
            lambda(i);
            sharedLock(kept);
        }
    }
}
