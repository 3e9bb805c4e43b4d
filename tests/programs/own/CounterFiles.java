// The file that jps and jstat read: who gets one, and that those of dead VMs go while those of others stay.
import java.nio.file.*;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.*;

public class CounterFiles {
    static Path folder;

    static Process start(String... options) throws Exception {
        var command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", "-XX:AltTempDir=" + folder.getParent()));
        command.addAll(List.of(options));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), "CounterFiles", "wait"));
        Process child = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        child.inputReader().readLine();
        return child;
    }

    static Path fileOf(Process process) {
        return folder.resolve(Long.toString(process.pid()));
    }

    static void runAndEnd(String title, Process child) throws Exception {
        System.out.print(title + ": has a file " + Files.exists(fileOf(child)));
        child.getOutputStream().close();
        System.out.println(", exit " + child.waitFor() + ", leaves it " + Files.exists(fileOf(child)));
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            System.out.println();
            System.in.read();
            return;
        }
        folder = Files.createDirectory(Path.of("temporary")).toAbsolutePath().resolve("hsperfdata_" + System.getProperty("user.name"));
        Process living = start(), killed = start();
        System.out.println(PosixFilePermissions.toString(Files.getPosixFilePermissions(fileOf(living))));
        killed.destroyForcibly().waitFor();
        System.out.println("a killed VM leaves its file: " + Files.exists(fileOf(killed)));
        Process next = start();
        for (int i = 0; i < 1000 && Files.exists(fileOf(killed)); i++) Thread.sleep(10);
        System.out.println("which the next removes: " + !Files.exists(fileOf(killed)));
        runAndEnd("next", next);
        runAndEnd("living", living);
        runAndEnd("-UsePerfData", start("-XX:-UsePerfData"));
        runAndEnd("private and saved", start("-XX:+PerfDisableSharedMem", "-XX:PerfDataSaveFile=saved"));
        System.out.println("saved: " + new String(Files.readAllBytes(Path.of("saved")), "ISO-8859-1").contains("CounterFiles wait"));
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
        runAndEnd("in a folder that others can write", start());
    }
}
