package trial;

import java.nio.file.Files;
import java.nio.file.Path;

/** Compiles, tests and packs {@code project/}, with Maven and the forked tests on this VM. */
final class Main {
    public static void main(String[] args) throws Exception {
        Trial.run("tar", "--extract", "--strip-components=1", "--one-top-level=maven", "--file", Trial.library("apache-maven.*\\.tar\\.gz"));
        Trial.run("cp", "-r", Trial.SOURCES.resolve("project"), ".");
        String network = Boolean.getBoolean("ecosystem.fetch") ? "--quiet" : "--offline";
        String log = Trial.run("maven/bin/mvn", "--batch-mode", network, "--file", "project", "-Dexpected.vm=" + System.getProperty("java.vm.name"), "package");
        System.err.print(log);
        log.lines().filter(line -> line.matches(".*(Tests run:|BUILD).*")).map(line -> line.replaceAll(", Time elapsed.*", "")).forEach(System.out::println);
        System.out.println("classes: " + Trial.digest(Path.of("project/target/classes")));
        System.out.println("jar: " + Files.exists(Path.of("project/target/shop-1.jar")));
    }
}
