/** Two long chains of arithmetic in a loop take turns. */
public class Interleaving {
    static double series(double x) {
        return (((((((((x * 3 + 1) * x + 2) * x + 3) * x + 4) * x + 5) * x + 6) * x + 7) * x + 8) * x + 9) * x + 10;
    }

    // snapshot: scheduling
    static double twoChains(double x, double y) {
        while (x < y) {
            x = series(x) + series(y);
        }
        return x;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 1000; i++) {
            twoChains(i % 2, 0.5);
        }
    }
}
