import java.lang.invoke.MethodHandles;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Defines a class in the place of the one in its jar, if there is a file named `patch`. */
public class Patcher {
    static class Part {
        public String toString() {
            return "stock";
        }
    }

    static class Whole extends Part {}

    public static void main(String[] args) throws Exception {
        String first = Stream.of("a", "b").map(String::toUpperCase).collect(Collectors.joining());
        byte[] stock = Patcher.class.getResourceAsStream("Patcher$Part.class").readAllBytes();
        boolean patches = Files.exists(Path.of("patch"));
        // Leaves time to load what comes next.
        Thread.sleep(200);
        if (patches) {
            String text = new String(stock, StandardCharsets.ISO_8859_1).replace("stock", "fixed");
            MethodHandles.lookup().defineClass(text.getBytes(StandardCharsets.ISO_8859_1));
        }
        String last = new TreeSet<>(List.of(first, "C", "D")).descendingSet().toString();
        System.out.println(last + " " + Class.forName("Patcher$Whole").getDeclaredConstructor().newInstance());
    }
}
