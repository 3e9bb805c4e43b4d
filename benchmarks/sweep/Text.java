// Strings, formats, dates, decimals and streams of bytes.
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.*;
import java.math.*;
import java.time.*;
import java.time.format.DateTimeFormatter;
import java.util.*;
import java.util.regex.Pattern;
import java.util.stream.*;
import java.util.zip.*;

public final class Text {
    private static final int[] INTS = new Random(1).ints(2000, 0, 1 << 24).toArray();
    private static final List<String> WORDS = Arrays.stream(INTS).mapToObj(x -> Integer.toString(x, 36)).toList();
    private static final String PLAIN = String.join(" ", WORDS), GREEK = PLAIN.replace('a', '\u03b1');
    private static final byte[] BYTES = GREEK.getBytes(UTF_8);
    private static final Pattern NUMBERED = Pattern.compile("([a-z]+)(\\d+)\\b");

    public static long concatenation() { long s = 0; for (int x : INTS) s += ("id=" + x + ", name=" + WORDS.get(x % 99) + '!').length(); return s; }
    public static long builders() { long s = 0; for (int x : INTS) s += new StringBuilder().append("id=").append(x).append(',').append(WORDS.get(7)).toString().length(); return s; }
    public static long buffers() { var text = new StringBuffer(); for (int i = 0; i < PLAIN.length(); i++) text.append(PLAIN.charAt(i)); return text.reverse().length(); }
    public static long format() { long s = 0; for (int i = 0; i < 200; i++) s += String.format("%5d %s %.2f", i, WORDS.get(i), i / 7.0).length(); return s; }
    public static long split() { return PLAIN.split(" ").length + GREEK.split("\\s+").length; }
    public static long replace() { return PLAIN.replace("a", "bc").length() + GREEK.replace('b', 'c').hashCode(); }
    public static long search() { long s = 0; for (int i = 0; i < 100; i++) s += PLAIN.indexOf(WORDS.get(20 * i)) + PLAIN.lastIndexOf('!'); return s; }
    public static long changeCase() { long s = 0; for (String w : WORDS) s += w.toUpperCase(Locale.ROOT).equalsIgnoreCase(w) ? 1 : 0; return s; }
    public static long substrings() { long s = 0; for (int x : INTS) s += PLAIN.substring(x % 999, x % 999 + 12).strip().hashCode(); return s; }
    public static long codePoints() { return GREEK.codePoints().filter(Character::isLetter).count(); }
    public static long interning() { long s = 0; for (String w : WORDS) s += new String(w).intern().length(); return s; }
    public static long utf8() { return new String(BYTES, UTF_8).getBytes(UTF_8).length + new String(PLAIN.getBytes(UTF_8), UTF_8).length(); }
    public static long regex() { return NUMBERED.matcher(PLAIN).results().count(); }
    public static long integers() { long s = 0; for (int x : INTS) s += Long.parseLong(Long.toString(x * 1000L)); return s; }
    public static long doubles() { double s = 0; for (int x : INTS) s += Double.parseDouble(Double.toString(x / 7.0)); return (long) s; }
    public static long hexAndUuids() { long s = 0; for (int x : INTS) s += UUID.fromString(new UUID(x, -x).toString()).hashCode() + HexFormat.of().toHexDigits(x).length(); return s; }
    public static long base64() { return Base64.getDecoder().decode(Base64.getEncoder().encodeToString(BYTES)).length; }
    public static long decimals() { var s = BigDecimal.ZERO; for (int x : INTS) s = s.add(BigDecimal.valueOf(x, 2).divide(BigDecimal.valueOf(7), MathContext.DECIMAL128)); return s.longValue(); }
    public static long bigDigits() { return new BigInteger(BigInteger.valueOf(3).pow(5000).toString()).bitLength(); }
    public static long dates() { long s = 0; for (int x : INTS) s += LocalDate.ofEpochDay(x % 30_000).plusMonths(5).getDayOfYear(); return s; }
    public static long lines() { return new BufferedReader(new InputStreamReader(new ByteArrayInputStream(BYTES), UTF_8)).lines().mapToInt(String::length).sum(); }
    public static long scanner() { return new Scanner(PLAIN).tokens().count(); }

    public static long dateFormats() {
        long s = 0;
        for (int i = 0; i < 200; i++) s += ZonedDateTime.parse(Instant.ofEpochSecond(INTS[i] * 99L).atZone(ZoneId.of("Europe/Paris")).format(DateTimeFormatter.ISO_ZONED_DATE_TIME)).getHour();
        return s;
    }

    public static long dataStreams() throws IOException {
        var bytes = new ByteArrayOutputStream();
        var out = new DataOutputStream(bytes);
        for (int x : INTS) { out.writeInt(x); out.writeUTF(WORDS.get(x % 99)); }
        var in = new DataInputStream(new BufferedInputStream(new ByteArrayInputStream(bytes.toByteArray())));
        long s = 0;
        for (int i = 0; i < INTS.length; i++) s += in.readInt() + in.readUTF().length();
        return s;
    }

    public static long serialization() throws Exception {
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) { out.writeObject(WORDS.stream().limit(500).collect(Collectors.toMap(w -> w, w -> new Date(w.length()), (a, _) -> a))); }
        return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject().hashCode();
    }

    public static long gzip() throws IOException {
        var bytes = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(bytes)) { for (int i = 0; i < 100; i++) out.write(BYTES, 100 * i, 100); }
        try (var in = new GZIPInputStream(new ByteArrayInputStream(bytes.toByteArray()))) { return in.readAllBytes().length; }
    }

    public static long smallWrites() throws IOException {
        try (var out = new FileOutputStream("/dev/null")) { for (int i = 0; i < 1000; i++) out.write(BYTES, i, 64); }
        return 0;
    }
}
