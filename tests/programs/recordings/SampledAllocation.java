// modes: default
import java.util.Arrays;
import java.util.Random;
import jdk.jfr.Recording;

/** Sampling cuts a thread's buffers to odd sizes. Objects of all sizes must still come through collections whole. */
public class SampledAllocation {
    public static void main(String[] args) {
        var random = new Random(1);
        long[][] kept = new long[512][];
        int damaged = 0;
        try (var recording = new Recording()) {
            recording.enable("jdk.ObjectAllocationSample");
            recording.start();
            for (int round = 0; round < 200_000; round++) {
                int place = random.nextInt(kept.length);
                if (kept[place] != null && kept[place][kept[place].length - 1] != place) damaged++;
                kept[place] = new long[1 + random.nextInt(round % 200 < 4 ? 60_000 : 100)];
                Arrays.fill(kept[place], place);
            }
        }
        System.out.println("damaged: " + damaged);
    }
}
