package trial;

import java.nio.file.Path;

/** Documents and packs a small library, and then uses it from jshell. */
final class Main {
    public static void main(String[] args) throws Exception {
        Path bin = Trial.HOME.resolve("bin"), library = Trial.SOURCES.resolve("../maven/project/src/main/java");
        Trial.run(bin.resolve("javadoc"), "-quiet", "-notimestamp", "-Xdoclint:none", "-d", "docs", "-sourcepath", library, "shop");
        System.out.println("javadoc: " + Trial.digest(Path.of("docs")));

        Trial.run(bin.resolve("javac"), "-d", "classes", library.resolve("shop/Basket.java"));
        Trial.run(bin.resolve("jar"), "--create", "--file", "shop.jar", "--no-manifest", "--date=2020-01-01T00:00:00Z", "-C", "classes", ".", "docs");
        System.out.println("jar: " + Trial.digest(Path.of("shop.jar")));
        System.out.println(Trial.run(bin.resolve("jar"), "--list", "--file", "shop.jar").lines().count() + " entries");

        System.out.print(Trial.run(bin.resolve("jshell"), "-J-Djava.util.prefs.userRoot=.", "--class-path", "shop.jar", Trial.SOURCES.resolve("session.jsh")));
    }
}
