package shop;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/** The goods that one customer buys. See {@link #receipt()}. */
public final class Basket {
    /**
     * One kind of goods.
     *
     * @param name what it is called
     * @param count how many
     * @param cents the price of one
     */
    public record Line(String name, int count, long cents) {
        long total() {
            return Math.multiplyExact(count, cents);
        }
    }

    private final List<Line> lines = new ArrayList<>();

    /**
     * Adds goods.
     *
     * @throws IllegalArgumentException unless {@code count} is positive
     */
    public synchronized Basket add(String name, int count, long cents) {
        if (count <= 0) {
            throw new IllegalArgumentException("cannot buy " + count + " of " + name);
        }
        lines.add(new Line(name, count, cents));
        return this;
    }

    /** {@return the price of everything, in cents} */
    public synchronized long total() {
        return lines.stream().mapToLong(Line::total).sum();
    }

    /** {@return the lines, the dearest first, and their total} */
    public synchronized String receipt() {
        return lines.stream().sorted(Comparator.comparingLong(Line::total).reversed())
            .map(line -> line.count + " " + line.name).collect(Collectors.joining(", ", "", ": " + total()));
    }
}
