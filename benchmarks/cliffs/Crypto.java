// What TLS spends its time on.
import java.math.BigInteger;
import java.security.*;
import java.security.spec.*;
import java.util.*;
import javax.crypto.*;
import javax.crypto.spec.*;

public final class Crypto {
    private static final byte[] RECORD = new byte[16 << 10], SEALED = new byte[RECORD.length + 16];
    private static final Random RANDOM = new Random(1);
    private static final BigInteger MODULUS = new BigInteger(2048, RANDOM).setBit(2047).setBit(0), BASE = new BigInteger(2040, RANDOM);
    private static final Map<String, KeyPair> PAIRS = new HashMap<>();

    static {
        RANDOM.nextBytes(RECORD);
    }

    private static long digest(String name) throws Exception {
        MessageDigest digest = MessageDigest.getInstance(name);
        for (int i = 0; i < 8; i++) digest.update(RECORD);
        return Arrays.hashCode(digest.digest());
    }

    private static long seal(String name, String keyName) throws Exception {
        Cipher cipher = Cipher.getInstance(name);
        for (int i = 0; i < 16; i++) {
            byte[] nonce = Arrays.copyOfRange(RECORD, i, i + 12);
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(RECORD, 0, 32, keyName),
                    keyName.equals("AES") ? new GCMParameterSpec(128, nonce) : new IvParameterSpec(nonce));
            cipher.doFinal(RECORD, 0, RECORD.length, SEALED);
        }
        return Arrays.hashCode(Arrays.copyOfRange(SEALED, RECORD.length, SEALED.length));
    }

    private static KeyPair newPair(String name) throws Exception {
        KeyPairGenerator generator = KeyPairGenerator.getInstance(name);
        if (name.equals("EC")) generator.initialize(new ECGenParameterSpec("secp256r1"));
        if (name.equals("RSA")) generator.initialize(2048);
        return generator.generateKeyPair();
    }

    private static KeyPair pair(String name) throws Exception {
        if (!PAIRS.containsKey(name)) PAIRS.put(name, newPair(name));
        return PAIRS.get(name);
    }

    private static long agree(String keyName, String name) throws Exception {
        KeyAgreement agreement = KeyAgreement.getInstance(name);
        agreement.init(newPair(keyName).getPrivate());
        agreement.doPhase(pair(keyName).getPublic(), true);
        return agreement.generateSecret().length;
    }

    private static long signAndVerify(String keyName, String name) throws Exception {
        Signature signature = Signature.getInstance(name);
        signature.initSign(pair(keyName).getPrivate());
        signature.update(RECORD, 0, 100);
        byte[] signed = signature.sign();
        signature.initVerify(pair(keyName).getPublic());
        signature.update(RECORD, 0, 100);
        return signature.verify(signed) ? 1 : 0;
    }

    public static long sha256() throws Exception { return digest("SHA-256"); }
    public static long sha512() throws Exception { return digest("SHA-512"); }
    public static long sha3() throws Exception { return digest("SHA3-256"); }
    public static long aesGcm() throws Exception { return seal("AES/GCM/NoPadding", "AES"); }
    public static long chaChaPoly() throws Exception { return seal("ChaCha20-Poly1305", "ChaCha20"); }
    public static long x25519() throws Exception { return agree("X25519", "X25519"); }
    public static long ecdh() throws Exception { return agree("EC", "ECDH"); }
    public static long ecdsa() throws Exception { return signAndVerify("EC", "SHA256withECDSA"); }
    public static long ed25519() throws Exception { return signAndVerify("Ed25519", "Ed25519"); }
    public static long rsa() throws Exception { return signAndVerify("RSA", "SHA256withRSA"); }
    public static long modPow() { return BASE.modPow(BASE.shiftRight(1500), MODULUS).longValue(); }

    public static long mlKem() throws Exception {
        KeyPair pair = newPair("ML-KEM-768");
        KEM kem = KEM.getInstance("ML-KEM");
        KEM.Encapsulated sent = kem.newEncapsulator(pair.getPublic()).encapsulate();
        return kem.newDecapsulator(pair.getPrivate()).decapsulate(sent.encapsulation()).equals(sent.key()) ? 1 : 0;
    }

    public static long bigProducts() {
        BigInteger x = BASE;
        for (int i = 0; i < 100; i++) x = x.multiply(BASE).add(x).mod(MODULUS);
        return x.longValue();
    }
}
