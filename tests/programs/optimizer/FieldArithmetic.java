// The kernels for big numbers, Poly1305 and elliptic curves, the remainder of doubles, and conversions of binary16 give
// what the library's own code gives, also at the edges.
// record with: -Xint
// modes: default batch
import java.math.BigInteger;
import java.security.*;
import java.security.spec.*;
import java.util.*;
import javax.crypto.*;
import javax.crypto.spec.*;

public class FieldArithmetic {
    static final Random RANDOM = new Random(1);

    /** Long runs of zeros and ones make carries travel far. */
    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        for (int runs = RANDOM.nextInt(3), from; runs > 0 && length > 0; runs--) {
            Arrays.fill(bytes, from = RANDOM.nextInt(length), from + RANDOM.nextInt(length - from + 1), (byte) -RANDOM.nextInt(2));
        }
        return bytes;
    }

    static BigInteger number(int mostBytes) {
        return new BigInteger(1, bytes(1 + RANDOM.nextInt(mostBytes)));
    }

    static int bigNumbers() {
        int hash = 0;
        for (int i = 0; i < 3000; i++) {
            BigInteger x = number(i % 100 == 0 ? 700 : 150), y = number(150).setBit(0);
            hash = Objects.hash(hash, x.multiply(y), x.multiply(x), x.divide(y), x.mod(y), x.modPow(number(2), y));
        }
        return hash;
    }

    static int poly1305() throws Exception {
        Cipher cipher = Cipher.getInstance("ChaCha20-Poly1305");
        int hash = 0;
        for (int i = 0; i < 3000; i++) {
            byte[] nonce = Arrays.copyOf(BigInteger.valueOf(i + (1 << 20)).toByteArray(), 12);
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(bytes(32), "ChaCha20"), new IvParameterSpec(nonce));
            for (int parts = 0; parts < 3; parts++) cipher.updateAAD(bytes(RANDOM.nextInt(100)));
            hash = 31 * hash + Arrays.hashCode(cipher.doFinal(bytes(i % 70)));
        }
        return hash;
    }

    static int curve(String keyName, AlgorithmParameterSpec curve, String name) throws Exception {
        SecureRandom seeded = SecureRandom.getInstance("SHA1PRNG");
        seeded.setSeed(1);
        KeyPairGenerator generator = KeyPairGenerator.getInstance(keyName);
        generator.initialize(curve, seeded);
        int hash = 0;
        for (int i = 0; i < 25; i++) {
            KeyPair pair = generator.generateKeyPair();
            hash = 31 * hash + Arrays.hashCode(pair.getPublic().getEncoded());
            if (name == null) continue;
            KeyAgreement agreement = KeyAgreement.getInstance(name);
            agreement.init(generator.generateKeyPair().getPrivate());
            agreement.doPhase(pair.getPublic(), true);
            hash = 31 * hash + Arrays.hashCode(agreement.generateSecret());
        }
        return hash;
    }

    static long remainders() {
        long hash = 0;
        for (int i = 0; i < 50_000; i++) {
            double x = Math.scalb(RANDOM.nextDouble() - 0.5, RANDOM.nextInt(200) - 20), y = i % 5 == 0 ? i % 9 : RANDOM.nextGaussian();
            hash = 31 * hash + Double.doubleToLongBits(x % y) + Float.floatToIntBits((float) x % (float) y);
        }
        return hash;
    }

    static int widen(int half) {
        return Float.floatToRawIntBits(Float.float16ToFloat((short) half));
    }

    static int narrow(int bits) {
        return Float.floatToFloat16(Float.intBitsToFloat(bits));
    }

    static long halves() {
        long hash = 0;
        for (int round = 0; round < 3; round++) {
            // The JDK's VM may set the quiet bit of a NaN, so that is left out.
            for (int half = 0; half < 1 << 16; half++) hash = 31 * hash + (widen(half) | ((half & 0x7fff) > 0x7c00 ? 1 << 22 : 0));
            for (int top = 0; top < 1 << 20; top += round + 1) {
                if ((top << 12 & 0x7fffffff) < 0x7f800000) hash = 31 * hash + narrow(top << 12) + 7 * narrow(top << 12 | 1) + 49 * narrow(top << 12 | 0xfff);
            }
        }
        return hash + narrow(0x7f800000) + narrow(0xff800000) + narrow(0x7fc00000);
    }

    public static void main(String[] args) throws Exception {
        System.out.println("big numbers " + bigNumbers());
        System.out.println("Poly1305 " + poly1305());
        System.out.println("P-256 " + curve("EC", new ECGenParameterSpec("secp256r1"), "ECDH"));
        System.out.println("X25519 " + curve("X25519", NamedParameterSpec.X25519, "X25519"));
        System.out.println("Ed25519 " + curve("Ed25519", NamedParameterSpec.ED25519, null));
        System.out.println("remainders " + remainders());
        System.out.println("binary16 " + halves());
    }
}
