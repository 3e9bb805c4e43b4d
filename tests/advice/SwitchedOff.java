import jdk.incubator.vector.IntVector;

public class SwitchedOff {
    // advice: Remove -XX:-EnableVectorSupport
    public static void main(String[] args) {
        int[] data = new int[4];
        for (int i = 0; i < 200_000; i++) IntVector.fromArray(IntVector.SPECIES_128, data, 0).add(i).intoArray(data, 0);
    }
}
