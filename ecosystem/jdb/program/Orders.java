/** The program that is debugged. Comments at the ends of lines name them for the debuggers' scripts. */
public final class Orders {
    record Line(String name, int count, long cents) {}

    static final class Tally {
        long cents;
        double weight;
    }

    static long sold;
    static boolean isHot;

    static long discount(long cents) {
        return cents / 10; // discount
    }

    /** Once this is hot, neither object is allocated. */
    static long price(int count) {
        Line line = new Line("tea", count, 250);
        Tally tally = new Tally();
        tally.cents = line.count() * line.cents();
        tally.weight = count * 0.5;
        long off = discount(tally.cents); // price
        synchronized (tally) {
            tally.cents -= off; // locked
        }
        return tally.cents;
    }

    static void hot() {
        isHot = true; // hot
    }

    static int parse(String text) {
        try {
            return Integer.parseInt(text);
        } catch (NumberFormatException e) {
            return -1;
        }
    }

    static void deliver(int[] parcels) {
        String label = "parcels: " + parcels.length;
        Thread.yield(); // deliver
        System.out.println(label + ", the first for " + price(parcels[0]));
    }

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < 20_000_000; i++) {
            sold += price(i & 7);
        }
        hot();
        sold = price(4);
        System.out.println("first: " + sold);
        System.out.println("parsed: " + parse("many"));
        System.out.println("second: " + price(8));
        Thread.ofVirtual().name("courier").start(() -> deliver(new int[] {2, 3, 5})).join();
    }
}
