package trial;

/** Spends most of a second or two in a planted method, which is inlined and has no safepoint. */
final class Busy {
    static final int FIRST_PLANTED_LINE = 12;
    static final int LAST_PLANTED_LINE = 14;
    static long sink;

    private Busy() {}

    static long planted(long x) {
        x = (x ^ x >>> 31) * 0x9e3779b97f4a7c15L;
        x = (x ^ x >>> 29) * 0xbf58476d1ce4e5b9L;
        return (x ^ x >>> 32) * 0xc4ceb9fe1a85ec53L;
    }

    static void round() {
        long x = sink;
        for (int i = 0; i < 2000; i++) {
            x = planted(x + i);
        }
        sink = x;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 200_000; i++) {
            round();
        }
    }
}
