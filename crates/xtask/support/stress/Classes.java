// The identity classes that generated methods use.

interface Digestible {
    long digest();
}

final class Node implements Digestible, Cloneable {
    byte byteField;
    char charField;
    int intField;
    long longField;
    float floatField;
    double doubleField = 1.5;
    volatile int volatileField;
    Node next;

    Node(int number) {
        intField = number;
    }

    Node(int number, Node next) {
        this(number);
        this.longField = number * 3L;
        this.next = next;
    }

    Node nextOrSelf() {
        return next == null ? this : next;
    }

    Node copy() {
        try {
            return (Node) clone();
        } catch (CloneNotSupportedException impossible) {
            throw new AssertionError(impossible);
        }
    }

    synchronized void add(int amount) {
        intField += 100 / (amount | 1) + 100 / (amount + 1);
    }

    @Override
    public long digest() {
        long hash = Case.mix(Case.mix(Case.mix(longField, floatField), doubleField), intField);
        return Case.mix(hash, byteField + 3 * charField + 5 * volatileField + (next == null ? 0 : next.intField));
    }
}

interface Shape extends Digestible {
    int measure(int scale);

    @Override
    default long digest() {
        return measure(3);
    }
}

class Square implements Shape {
    final int side;

    Square(int side) {
        this.side = side;
    }

    @Override
    public int measure(int scale) {
        return side * side + scale;
    }
}

final class Cube extends Square {
    Cube(int side) {
        super(side);
    }

    @Override
    public int measure(int scale) {
        return super.measure(scale) * side;
    }
}

record Ring(Node node) implements Shape {
    @Override
    public int measure(int scale) {
        if (scale == -1) throw new Signal(node.intField);
        return node.intField++ ^ scale;
    }

    static final class Locked implements Shape {
        private int calls;

        @Override
        public synchronized int measure(int scale) {
            return ++calls - scale;
        }
    }
}

final class Signal extends RuntimeException {
    private static final long serialVersionUID = 1;

    final int code;

    Signal(int code) {
        super(null, null, false, false);
        this.code = code;
    }
}
