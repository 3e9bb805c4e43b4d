// The identity hashes of a million objects collide no more than random numbers of 31 bits do, and use all those bits evenly.
import java.util.Arrays;

public class ManyIdentityHashes {
    public static void main(String[] args) {
        int[] hashes = new int[1 << 20], low = new int[256], high = new int[256];
        for (int i = 0; i < hashes.length; i++) {
            hashes[i] = new Object().hashCode();
            low[hashes[i] & 255]++;
            high[hashes[i] >> 23]++;
        }
        Arrays.sort(hashes);
        int collisions = 0;
        for (int i = 1; i < hashes.length; i++) if (hashes[i] == hashes[i - 1]) collisions++;
        // 256 are expected of 31 random bits, 512 of 30, and 8,192 of 26.
        System.out.println("few collide: " + (collisions < 400));
        boolean even = true;
        for (int i = 0; i < 256; i++) even &= Math.abs(low[i] - 4096) < 500 && Math.abs(high[i] - 4096) < 500;
        System.out.println("even at both ends: " + even);
    }
}
