/**
 * Moves particles through a force field. The mistake: a field is declared with an interface, so it cannot be flat.
 *
 * <p>Run it with {@code sleipnir --explain --enable-preview examples/Particles.java}.
 */
public final class Particles {
    interface Position {
        float x();
        float y();
    }

    value record Point(float x, float y) implements Position {}

    static final class Particle {
        Position position = new Point(1, 0);

        void move(float step) {
            float x = position.x(), y = position.y();
            position = new Point(x - step * y, y + step * x);
        }
    }

    public static void main(String[] args) {
        Particle[] particles = new Particle[1000];
        java.util.Arrays.setAll(particles, i -> new Particle());
        for (int tick = 0; tick < 10_000; tick++) {
            for (Particle particle : particles) particle.move(1e-4f);
        }
        System.out.println("The first particle is at " + particles[0].position);
    }
}
