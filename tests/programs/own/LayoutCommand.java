// flags: --enable-preview
// `sleipnir --layout` draws each kind of storage, and gives the reason for each field that is not flat.
import java.util.ArrayList;
import java.util.List;

public class LayoutCommand {
    value record Point(int x, int y) {}
    value record Vec3(double x, double y, double z) {}
    value record Line(Point from, Point to) {}
    value record Tag(String text, byte level) {}
    value record Matrix(Vec3 a, Vec3 b, Vec3 c) {}
    value record Chain(int head, Chain tail) {}
    static final class Color { int rgb; }

    static class Particle {
        Vec3 position;
        Line trail;
        Point cell;
        boolean alive;
        Color color;
        Tag tag;
        Matrix spin;
        Number mass;
    }

    static void run(String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(System.getenv("SLEIPNIR_COMMAND"), "--enable-preview", "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(arguments));
        System.out.println("exit " + new ProcessBuilder(command).inheritIO().redirectErrorStream(true).start().waitFor());
    }

    public static void main(String[] args) throws Exception {
        run("--layout", "LayoutCommand.Particle", "LayoutCommand$Matrix", "LayoutCommand.Chain", "java.time.LocalDate", "java.util.List");
        run("--layout", "-XX:-UseArrayFlattening", "-XX:-UseFieldFlattening", "LayoutCommand.Line");
        run("--layout", "Absent");
        run("--layout");
    }
}
