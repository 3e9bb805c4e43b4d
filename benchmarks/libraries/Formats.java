// Other people's parsers, writers and compressors.
// needs: com.fasterxml.jackson.core:jackson-databind:2.23.0
// needs: com.google.protobuf:protobuf-java:4.36.2
// needs: org.apache.commons:commons-csv:1.14.1
// needs: org.jsoup:jsoup:1.24.1
// needs: org.ow2.asm:asm:9.11.1
// needs: at.yawk.lz4:lz4-java:1.14.1
// needs: org.tukaani:xz:1.12
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.protobuf.DescriptorProtos;
import java.io.*;
import java.util.*;
import java.util.stream.IntStream;
import net.jpountz.lz4.LZ4Factory;
import org.apache.commons.csv.CSVFormat;
import org.jsoup.Jsoup;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.tukaani.xz.*;

public final class Formats {
    public record Item(int id, String name, double price, List<String> tags) {}

    private static final Random RANDOM = new Random(1);
    private static final List<Item> ITEMS = IntStream.range(0, 2000).mapToObj(Formats::item).toList();
    private static final String CSV = ITEMS.stream().map(it -> it.id() + ",\"" + it.name() + "\"," + it.price()).collect(joining("\n"));
    private static final String HTML = ITEMS.stream()
            .map(it -> "<div class=c" + it.id() % 17 + "><p>" + it.name() + " &amp; <a href='/" + it.id() + "'>" + it.tags() + "</a></div>")
            .collect(joining("\n"));
    private static final ObjectMapper MAPPER = new ObjectMapper();
    private static final byte[] TEXT = HTML.getBytes(UTF_8), MESSAGE = DescriptorProtos.getDescriptor().toProto().toByteArray();
    private static final byte[] JSON, CLASS_FILE;

    static {
        try (InputStream file = ClassReader.class.getResourceAsStream("ClassReader.class")) {
            CLASS_FILE = file.readAllBytes();
            JSON = MAPPER.writeValueAsBytes(ITEMS);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String word() {
        return Integer.toString(RANDOM.nextInt(1 << RANDOM.nextInt(4, 20)) * 7919, 36);
    }

    private static Item item(int id) {
        List<String> tags = IntStream.range(0, id % 5).mapToObj(_ -> word()).toList();
        return new Item(id, word() + " " + word(), RANDOM.nextInt(100_000) / 100.0, tags);
    }

    public static long jacksonRead() throws IOException {
        return MAPPER.readValue(JSON, Item[].class)[77].hashCode();
    }

    public static long jacksonWrite() throws IOException {
        return MAPPER.writeValueAsBytes(ITEMS).length;
    }

    public static long protobuf() throws IOException {
        return DescriptorProtos.FileDescriptorProto.parseFrom(MESSAGE).toByteArray().length;
    }

    public static long commonsCsv() throws IOException {
        try (var parser = CSVFormat.DEFAULT.parse(new StringReader(CSV))) {
            return parser.stream().mapToLong(row -> row.get(1).length() + (long) Double.parseDouble(row.get(2))).sum();
        }
    }

    public static long jsoup() {
        var document = Jsoup.parse(HTML);
        return document.select("div.c3 > p a[href]").size() + document.outerHtml().length();
    }

    public static long asm() {
        var writer = new ClassWriter(ClassWriter.COMPUTE_FRAMES);
        new ClassReader(CLASS_FILE).accept(writer, 0);
        return writer.toByteArray().length;
    }

    public static long lz4() {
        var inJava = LZ4Factory.safeInstance();
        return inJava.fastDecompressor().decompress(inJava.fastCompressor().compress(TEXT), TEXT.length)[999];
    }

    public static long xz() throws IOException {
        var packed = new ByteArrayOutputStream();
        try (var out = new XZOutputStream(packed, new LZMA2Options(0))) {
            out.write(TEXT);
        }
        try (var in = new XZInputStream(new ByteArrayInputStream(packed.toByteArray()))) {
            return packed.size() + in.readAllBytes().length;
        }
    }
}
