package trial;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Builds the {@code maven} item's sources, changes one, and builds again. The client, the daemon and the test workers run on this VM. */
final class Main {
    static String gradle(String... tasks) throws Exception {
        var command = new ArrayList<Object>(List.of(Path.of(System.getProperty("ecosystem.programs"), "bin/gradle"),
            "--gradle-user-home", Path.of("home").toAbsolutePath(), "--project-dir", "project", "--offline", "--console=plain",
            // The daemon ends by itself if this program is killed.
            "-Dorg.gradle.daemon.idletimeout=60000",
            "-Pvm=" + System.getProperty("java.vm.name"), "-Plibraries=" + System.getProperty("java.class.path")));
        command.addAll(List.of(tasks));
        String log = Trial.run(command.toArray());
        System.err.print(log);
        return log;
    }

    static void build() throws Exception {
        gradle("daemon", "build").lines().filter(line -> line.matches("> Task.*|daemon:.*|.*(PASSED|SKIPPED|FAILED)|BUILD.*"))
            .map(line -> line.replaceAll("(BUILD \\w+) in .*", "$1")).distinct().forEach(System.out::println);
        System.out.println("classes: " + Trial.digest(Path.of("project/build/classes")));
    }

    public static void main(String[] args) throws Exception {
        Trial.run("cp", "-r", Trial.SOURCES.resolve("project"), ".");
        Trial.run("cp", "-r", Trial.SOURCES.resolve("../maven/project/src"), "project");
        try {
            build();
            Path basket = Path.of("project/src/main/java/shop/Basket.java");
            Files.writeString(basket, Files.readString(basket).replace("cannot buy", "will not sell"));
            build();
        } finally {
            gradle("--stop").lines().filter(line -> line.endsWith("stopped")).forEach(System.out::println);
        }
    }
}
