package trial;

import java.nio.file.Files;
import java.nio.file.Path;

/** Compiles, tests and packs {@code project/}, with Maven and the forked tests on this VM. */
final class Main {
    public static void main(String[] args) throws Exception {
        Trial.maven("package");
        System.out.println("classes: " + Trial.digest(Path.of("project/target/classes")));
        System.out.println("jar: " + Files.exists(Path.of("project/target/shop-1.jar")));
    }
}
