package trial;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Tests {@code project/} twice under JaCoCo's agent: once Mockito attaches itself, and once it is a {@code -javaagent}. */
final class Main {
    public static void main(String[] args) throws Exception {
        Trial.maven("test");
        for (String way : List.of("self-attached", "javaagent")) {
            System.out.println("coverage, " + way + ":");
            Files.readAllLines(Path.of("project/target", way, "jacoco.csv")).stream().sorted().forEach(System.out::println);
        }
    }
}
