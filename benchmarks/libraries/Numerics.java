// Other people's linear algebra, transforms, geometry and hashes.
// needs: org.apache.commons:commons-math3:3.6.1
// needs: org.ejml:ejml-simple:0.46.1
// needs: org.locationtech.jts:jts-core:1.20.0
// needs: org.bouncycastle:bcprov-jdk18on:1.87
import java.util.*;
import java.util.stream.Stream;
import org.apache.commons.math3.linear.*;
import org.apache.commons.math3.transform.*;
import org.bouncycastle.crypto.digests.Blake2bDigest;
import org.ejml.simple.SimpleMatrix;
import org.locationtech.jts.geom.*;

public final class Numerics {
    private static final Random RANDOM = new Random(1);
    private static final double[] SIGNAL = RANDOM.doubles(1 << 14).toArray();
    private static final RealMatrix SMALL = MatrixUtils.createRealMatrix(square(60));
    private static final SimpleMatrix LARGE = new SimpleMatrix(square(200));
    private static final Geometry POINTS = new GeometryFactory().createMultiPointFromCoords(
            Stream.generate(() -> new Coordinate(RANDOM.nextDouble(100), RANDOM.nextDouble(100))).limit(300).toArray(Coordinate[]::new));
    private static final byte[] BYTES = new byte[1 << 18];

    private static double[][] square(int size) {
        return Stream.generate(() -> RANDOM.doubles(size).toArray()).limit(size).toArray(double[][]::new);
    }

    public static long commonsSvd() {
        return Double.doubleToLongBits(new SingularValueDecomposition(SMALL).getNorm());
    }

    public static long commonsFft() {
        var transformer = new FastFourierTransformer(DftNormalization.STANDARD);
        return Double.doubleToLongBits(transformer.transform(SIGNAL, TransformType.FORWARD)[9].getReal());
    }

    public static long ejml() {
        return Double.doubleToLongBits(LARGE.mult(LARGE.transpose()).invert().trace());
    }

    public static long jts() {
        return (long) POINTS.buffer(3).getArea();
    }

    public static long blake2() {
        var digest = new Blake2bDigest();
        byte[] hash = new byte[digest.getDigestSize()];
        digest.update(BYTES, 0, BYTES.length);
        digest.doFinal(hash, 0);
        return Arrays.hashCode(hash);
    }
}
