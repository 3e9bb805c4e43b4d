import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/**
 * Finds the loudest sample of a stream of sound. The mistake: the running maximum is a vector in a field.
 *
 * <p>Run it with {@code sleipnir --explain --add-modules=jdk.incubator.vector examples/PeakMeter.java}.
 */
public final class PeakMeter {
    static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;

    private FloatVector peaks;

    float loudest(float[] samples) {
        peaks = FloatVector.zero(SPECIES);
        for (int i = 0; i < SPECIES.loopBound(samples.length); i += SPECIES.length()) {
            peaks = peaks.max(FloatVector.fromArray(SPECIES, samples, i).abs());
        }
        return peaks.reduceLanes(VectorOperators.MAX);
    }

    public static void main(String[] args) {
        float[] samples = new float[1024];
        for (int i = 0; i < samples.length; i++) samples[i] = (float) Math.sin(i / 20.0) * i / 1024;
        PeakMeter meter = new PeakMeter();
        float peak = 0;
        for (int buffer = 0; buffer < 50_000; buffer++) peak = Math.max(peak, meter.loudest(samples));
        System.out.println("Peak: " + peak);
    }
}
