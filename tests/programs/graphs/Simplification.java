/** Folding, value numbering, load elimination and inlining. */
public class Simplification {
    static class Cell {
        int value;
        volatile int flag;
    }

    interface Shape { int area(); }
    record Square(int side) implements Shape { public int area() { return side * side; } }
    record Strip(int length) implements Shape { public int area() { return length; } }

    static final int[] TABLE = new int[16];

    // snapshot: parsing
    static int algebra(int x, int y) {
        return (x + 0) * 8 + (y - y) + (x * 8) + ((y ^ 0) & -1) + 2 * 3;
    }

    // snapshot: simplification
    // final: no Mul
    static int constantAroundLoop(int n) {
        int one = 1, sum = 0;
        for (int i = 0; i < n; i++) {
            if (one != 1) one = 2;
            sum ^= i * one;
        }
        return sum;
    }

    // final: 1 Load
    static int loadedTwice(Cell cell) {
        return cell.value + cell.value;
    }

    // final: no Load, 1 Store
    static int loadAfterStore(Cell cell, int x) {
        cell.value = x;
        return cell.value;
    }

    // final: 3 Load
    static int volatileKeepsLoads(Cell cell) {
        return cell.value + cell.flag + cell.value;
    }

    // final: 2 Load
    static int aliasKeepsLoad(Cell a, Cell b) {
        int before = a.value;
        b.value = 3;
        return before + a.value;
    }

    // final: no Guard
    static int maskedIndex(int i) {
        return TABLE[i & 15];
    }

    // final: no Call, 1 Mul
    static int oneReceiver(Shape shape) {
        return shape.area();
    }

    // final: no Call, 1 Branch
    static int twoReceivers(Shape shape) {
        return shape.area();
    }

    public static void main(String[] args) {
        Cell cell = new Cell();
        Shape[] shapes = { new Square(3), new Strip(4) };
        for (int i = 0; i < 1000; i++) {
            algebra(i, i);
            constantAroundLoop(i & 1);
            loadedTwice(cell);
            loadAfterStore(cell, i);
            volatileKeepsLoads(cell);
            aliasKeepsLoad(cell, cell);
            maskedIndex(i);
            oneReceiver(shapes[0]);
            twoReceivers(shapes[i & 1]);
        }
    }
}
