package trial;

import java.io.File;
import java.nio.file.Path;
import org.jetbrains.kotlin.cli.jvm.K2JVMCompiler;

/** Compiles {@code Routes.kt}, whose class files must be the same on both VMs, and runs it. */
final class Main {
    public static void main(String[] args) throws Exception {
        String library = Trial.library("kotlin-stdlib-\\d.*\\.jar");
        String source = Trial.SOURCES.resolve("Routes.kt").toString();
        System.out.println(new K2JVMCompiler().exec(System.err, "-no-stdlib", "-no-reflect", "-cp", library, "-d", "classes", source));
        System.out.println(Trial.digest(Path.of("classes")));
        System.out.print(Trial.run(Trial.HOME.resolve("bin/java"), "-cp", "classes" + File.pathSeparator + library, "RoutesKt"));
    }
}
