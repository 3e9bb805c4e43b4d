// The optimizer uses an intrinsic of each family, unless -XX:DisableIntrinsic names it.
import java.lang.ref.WeakReference;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.*;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

public class IntrinsicsFire {
    static final List<String> EXPECTED = List.of(
        "Object.getClass", "Object.clone", "System.identityHashCode", "System.arraycopy", "Arrays.copyOf", "Array.getLength",
        "Preconditions.checkIndex", "Unsafe.getAndAddLong", "Class.cast", "Class.isInstance", "Thread.currentThread", "Reference.refersTo0",
        "Integer.valueOf", "Long.reverseBytes", "Math.max", "Math.sin", "Double.doubleToRawLongBits", "StringLatin1.equals", "BigInteger.implMultiplyToLen",
        "SHA5.implCompress0", "SHA3.keccak", "DigestBase.implCompressMultiBlock0", "MutableBigInteger.mulsub", "Float.float16ToFloat", "Float.floatToFloat16");

    static class Work {
        static final AtomicLong COUNTER = new AtomicLong();
        static Object sink;

        static long step(int n, int[] ints, Object[] objects, String text, WeakReference<Object> weak, BigInteger big) {
            System.arraycopy(ints.clone(), 0, ints, 1, Objects.checkIndex(n & 7, 8));
            sink = Arrays.copyOf(objects, 3);
            sink = n;
            sink = big.multiply(big.negate());
            sink = big.multiply(big).divide(big);
            sink = Float.float16ToFloat(Float.floatToFloat16(n));
            long sum = System.identityHashCode(objects[0].getClass()) + java.lang.reflect.Array.getLength(ints) + COUNTER.incrementAndGet();
            if (text.equals(String.class.cast(objects[0])) | Number.class.isInstance(sink) | weak.refersTo(Thread.currentThread())) sum++;
            return sum + Long.reverseBytes(Math.max(n, 3)) + Double.doubleToRawLongBits(Math.sin(n));
        }

        public static void main(String[] args) throws Exception {
            for (int n = 0; n < 4000; n++) step(n, new int[9], new Object[] {"text"}, "test", new WeakReference<>(sink), BigInteger.TEN.pow(30));
            for (String name : List.of("SHA-512", "SHA3-256")) MessageDigest.getInstance(name).digest(new byte[1 << 20]);
            for (int n = 0; n < 4000; n++) MessageDigest.getInstance("SHA-256").digest(new byte[200]);
        }
    }

    static List<String> unused(String option) throws Exception {
        Process child = new ProcessBuilder(System.getenv("SLEIPNIR_COMMAND"), "-Xbatch", "-XX:+PrintInlining", option,
            "-cp", System.getProperty("java.class.path"), Work.class.getName()).redirectErrorStream(true).start();
        String log = new String(child.getInputStream().readAllBytes());
        return EXPECTED.stream().filter(name -> !Pattern.compile("\\." + name + " .*: intrinsic").matcher(log).find()).toList();
    }

    public static void main(String[] args) throws Exception {
        System.out.println("unused: " + unused("-XX:+VerifyIR"));
        System.out.println("unused: " + unused("-XX:DisableIntrinsic=_arraycopy,sin"));
    }
}
