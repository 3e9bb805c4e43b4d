/** Its callers keep their bytes and their profiles, which are now wrong in every way. */
class Rates {
    static final long[] TABLE = {1, 2, 3, 4};

    static Shape shape(int index) {
        return index < 100_000 ? new Shape() : index % 5 == 0 ? null : new Shape() {
            long area() {
                return index;
            }
        };
    }

    static long rate(int index) {
        return index % 1000;
    }
}

class Shape {
    long area() {
        return 11;
    }
}
