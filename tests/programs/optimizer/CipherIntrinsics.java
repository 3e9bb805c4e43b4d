// Ciphers, digests, checksums and Base64 give the same bytes once hot, at every length and however the input is split.
import java.nio.ByteBuffer;
import java.security.*;
import java.util.*;
import java.util.zip.*;
import javax.crypto.*;
import javax.crypto.spec.*;

public class CipherIntrinsics {
    static final int ROUNDS = 3500;
    static final byte[] DATA = new byte[2400];
    interface Case { byte[] run(int n, int length) throws Exception; }

    static void check(String name, Case body) throws Exception {
        int hash = 0;
        for (int n = 0; n < ROUNDS; n++) hash = hash * 31 + Arrays.hashCode(body.run(n, n % 8 == 0 ? n % 2301 : n % 53));
        System.out.println(name + " " + hash);
    }

    static void cipher(String name, int ivLength) throws Exception {
        Cipher cipher = Cipher.getInstance(name), inverse = Cipher.getInstance(name);
        String algorithm = name.split("[/-]")[0];
        check(name, (n, length) -> {
            // A counter that starts near all ones carries through every byte.
            byte[] iv = new byte[ivLength];
            Arrays.fill(iv, (byte) -1);
            ByteBuffer.wrap(iv).putShort(n % 2 == 0 ? 0 : ivLength - 2, (short) ~n);
            int keyLength = algorithm.equals("DESede") ? 24 : algorithm.equals("AES") ? 16 + n / 100 % 3 * 8 : 32;
            var key = new SecretKeySpec(DATA, 0, keyLength, algorithm);
            var parameters = name.contains("GCM") ? new GCMParameterSpec(128, iv) : name.contains("ECB") ? null : new IvParameterSpec(iv);
            cipher.init(Cipher.ENCRYPT_MODE, key, parameters);
            byte[] text = new byte[length + 40];
            int split = length / 3, size = cipher.update(DATA, 5, split, text, 1);
            size += cipher.doFinal(DATA, 5 + split, length - split, text, 1 + size);
            byte[] sealed = text.clone();
            inverse.init(Cipher.DECRYPT_MODE, key, parameters);
            if (inverse.doFinal(text, 1, size, text, 1) != length || !Arrays.equals(text, 1, 1 + length, DATA, 5, 5 + length)) throw new AssertionError(name + " " + n);
            return sealed;
        });
    }

    static void encapsulation(String name) throws Exception {
        SecureRandom seeded = SecureRandom.getInstance("SHA1PRNG");
        seeded.setSeed(1);
        KeyPairGenerator generator = KeyPairGenerator.getInstance("ML-KEM");
        generator.initialize(new java.security.spec.NamedParameterSpec(name), seeded);
        KEM kem = KEM.getInstance("ML-KEM");
        int hash = 0;
        for (int n = 0; n < 60; n++) {
            KeyPair pair = generator.generateKeyPair();
            KEM.Encapsulated sent = kem.newEncapsulator(pair.getPublic(), seeded).encapsulate();
            if (!kem.newDecapsulator(pair.getPrivate()).decapsulate(sent.encapsulation()).equals(sent.key())) throw new AssertionError(name + " " + n);
            hash = hash * 31 + Arrays.deepHashCode(new byte[][] {pair.getPublic().getEncoded(), sent.encapsulation(), sent.key().getEncoded()});
        }
        System.out.println(name + " " + hash);
    }

    public static void main(String[] args) throws Exception {
        new Random(1).nextBytes(DATA);
        for (String name : List.of("ML-KEM-512", "ML-KEM-768", "ML-KEM-1024")) encapsulation(name);
        cipher("AES/CTR/NoPadding", 16);
        cipher("AES/CBC/PKCS5Padding", 16);
        cipher("AES/ECB/PKCS5Padding", 16);
        cipher("AES/GCM/NoPadding", 12);
        cipher("ChaCha20-Poly1305", 12);
        cipher("DESede/CTR/NoPadding", 8);
        for (String name : List.of("MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512", "SHA-512/256", "SHA3-256", "SHA3-512")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            check(name, (n, length) -> { digest.update(DATA, n % 9, length); return digest.digest(); });
        }
        for (Checksum sum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            check(sum.getClass().getSimpleName(), (n, length) -> { sum.update(DATA, n % 9, length); return Long.toString(sum.getValue()).getBytes(); });
            ByteBuffer direct = ByteBuffer.allocateDirect(DATA.length).put(DATA);
            check("direct, and one byte", (n, length) -> {
                sum.update(direct.limit(n % 9 + length).position(n % 9));
                sum.update(n * 77 - 1000);
                return (sum.getValue() + " " + direct.position()).getBytes();
            });
        }
        byte[] ones = new byte[100_001];
        Arrays.fill(ones, (byte) -1);
        Adler32 adler = new Adler32();
        adler.update(ones);
        System.out.println("Adler32 of ones " + adler.getValue());
        check("Base64", (n, length) -> {
            byte[] text = List.of(Base64.getEncoder(), Base64.getUrlEncoder().withoutPadding(), Base64.getMimeEncoder()).get(n % 3).encode(Arrays.copyOf(DATA, length));
            if (n % 5 == 0 && length > 0) text[n % text.length] = DATA[n % DATA.length];
            try {
                return List.of(Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder()).get(n % 3).decode(text);
            } catch (IllegalArgumentException e) {
                return new byte[] {1};
            }
        });
    }
}
