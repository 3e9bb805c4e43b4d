// The command starts with no usable home folder, and a running VM keeps its folder from being removed.
import java.nio.file.*;
import java.nio.file.attribute.FileTime;

public class CacheFolder {
    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            System.out.println("running");
            System.in.read();
            return;
        }
        Path temporary = Files.createDirectory(Path.of("my tmp")).toRealPath();
        var command = new ProcessBuilder(System.getenv("SLEIPNIR_COMMAND"), "--home").redirectErrorStream(true);
        command.environment().remove("XDG_CACHE_HOME");
        command.environment().put("HOME", Files.createFile(Path.of("not a folder")).toAbsolutePath().toString());
        command.environment().put("TMPDIR", temporary.toString());
        Path home = Path.of(command.start().inputReader().readLine()), marker = home.resolve("sleipnir-in-use");
        System.out.println("in the temporary folder: " + home.startsWith(temporary));

        Files.setLastModifiedTime(marker, FileTime.fromMillis(0));
        Process child = new ProcessBuilder(home + "/bin/java", "-cp", System.getProperty("java.class.path"), "CacheFolder", "wait").start();
        System.out.println(child.inputReader().readLine());
        var tryLock = new ProcessBuilder("flock", "--nonblock", marker.toString(), "true");
        System.out.println("used lately: " + (Files.getLastModifiedTime(marker).toMillis() > 0) + ", locked: " + (tryLock.start().waitFor() != 0));
        child.getOutputStream().close();
        System.out.println("exit " + child.waitFor() + ", locked: " + (tryLock.start().waitFor() != 0));
    }
}
