// modes: default
// Copies move each reference and number whole, even under a C library whose `memmove` and `memcpy` move single bytes.
import java.nio.file.*;
import java.util.Arrays;

public class CopiesDoNotTear {
    static final String BYTEWISE = """
        #include <stddef.h>
        void *memmove(void *to, const void *from, size_t count) {
            volatile char *target = to;
            const char *source = from;
            if (to < from) for (size_t i = 0; i < count; i++) target[i] = source[i];
            else while (count--) target[count] = source[count];
            return to;
        }
        void *memcpy(void *to, const void *from, size_t count) { return memmove(to, from, count); }
        """;

    static final int LENGTH = 40;
    static final Object ONE = new Object(), OTHER = new int[1 << 20];
    static volatile Object[] references = new Object[LENGTH];
    static volatile int[] numbers = new int[LENGTH];
    static volatile boolean done;

    static void race() throws Exception {
        Object[][] someReferences = {new Object[LENGTH], new Object[LENGTH]};
        int[][] someNumbers = {new int[LENGTH], new int[LENGTH]};
        Arrays.fill(someReferences[0], ONE);
        Arrays.fill(someReferences[1], OTHER);
        Arrays.fill(someNumbers[1], -1);
        Arrays.fill(references, ONE);
        Thread writer = Thread.ofPlatform().start(() -> {
            for (int i = 0; !done; i ^= 1) {
                System.arraycopy(someReferences[i], 0, references, 0, LENGTH);
                System.arraycopy(someNumbers[i], 0, numbers, 0, LENGTH);
            }
        });
        int torn = 0;
        for (int i = 0; i < 100_000; i++) {
            for (Object each : i % 2 == 0 ? references : references.clone()) if (each != ONE && each != OTHER) torn++;
            for (int each : i % 2 == 0 ? numbers : numbers.clone()) if (each != 0 && each != -1) torn++;
        }
        done = true;
        writer.join();
        System.out.println(torn + " torn");
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            race();
            return;
        }
        Path folder = Files.createTempDirectory("copies");
        Path source = Files.writeString(folder.resolve("bytewise.c"), BYTEWISE), library = folder.resolve("libbytewise.so");
        new ProcessBuilder("cc", "-shared", "-fPIC", "-O1", "-fno-builtin", "-o", library.toString(), source.toString()).inheritIO().start().waitFor();
        var child = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-cp", System.getProperty("java.class.path"), "CopiesDoNotTear", "race");
        child.environment().put("LD_PRELOAD", library.toString());
        System.out.println("status " + child.inheritIO().start().waitFor());
        for (Path path : new Path[] {source, library, folder}) Files.delete(path);
    }
}
