import jdk.incubator.vector.IntVector;

/** Runs as on a CPU that has no vectors. */
public class NoVectorCode {
    // advice: Use a plain loop for this part
    static void flawed(int[] data, int amount) {
        IntVector.fromArray(IntVector.SPECIES_128, data, 0).add(amount).intoArray(data, 0);
    }

    // followed
    static void mended(int[] data, int amount) {
        for (int k = 0; k < 4; k++) data[k] += amount;
    }

    // end
    public static void main(String[] args) {
        int[] first = new int[4], second = new int[4];
        for (int i = 0; i < 200_000; i++) {
            flawed(first, i);
            mended(second, i);
        }
        assert java.util.Arrays.equals(first, second);
    }
}
