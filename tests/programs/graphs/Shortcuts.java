// Work that the optimizer finds a way around.
public class Shortcuts {
    enum Suit { CLUBS, DIAMONDS, HEARTS, SPADES }

    // final: no NewArray
    static Suit suit(int index) {
        return Suit.values()[index];
    }

    // One is on the hash, and one is in hashCode. None is left on the number of the case.
    // final: 2 Switch
    static int verb(String name) {
        return switch (name) { case "get" -> 3; case "put" -> 17; case "delete" -> 5; default -> 11; };
    }

    // final: 1 TrailingZeros
    static int closer(int character) {
        return ",]}".indexOf(character);
    }

    // final: some Vector
    static double roots(double[] numbers) {
        double sum = 0;
        for (double number : numbers) sum += Math.sqrt(number);
        return sum;
    }

    // final: no Vector
    static double total(double[] numbers) {
        double sum = 0;
        for (double number : numbers) sum += number;
        return sum;
    }

    // final: some TrailingZeros
    static int order(String one, String other) {
        return one.compareTo(other);
    }

    // final: 2 Store
    static byte[] piece(byte[] bytes, int end) {
        return java.util.Arrays.copyOfRange(bytes, 1, end);
    }

    public static void main(String[] args) {
        String[] names = {"get", "put", "delete", "other"};
        double[] numbers = new double[100];
        for (int i = 0; i < 1000; i++) {
            suit(i % 4);
            verb(names[i % 4]);
            closer(i % 128);
            roots(numbers);
            total(numbers);
            order(names[i % 4], names[i % 3]);
            piece(new byte[30], 2 + i % 20);
        }
    }
}
