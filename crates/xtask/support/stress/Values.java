import java.lang.reflect.Array;
import jdk.internal.value.ValueClass;
import jdk.internal.vm.annotation.LooselyConsistentValue;
import jdk.internal.vm.annotation.NullRestricted;

/** Inputs that are value objects, of one class for each way to store a value. */
final class Values {
    private Values() {}

    static Tiny nextTiny(Inputs in) { return in.surprises(12) ? null : Tiny.of(in.nextInt()); }
    static Pair nextPair(Inputs in) { return in.surprises(12) ? null : Pair.of(in.nextInt()); }
    static Wide nextWide(Inputs in) { return in.surprises(12) ? null : Wide.of(in.nextInt()); }
    static Loose nextLoose(Inputs in) { return in.surprises(12) ? null : Loose.of(in.nextInt()); }
    static Named nextNamed(Inputs in) { return in.surprises(12) ? null : Named.of(in.nextInt()); }
    static Line nextLine(Inputs in) { return in.surprises(12) ? null : Line.of(in.nextInt()); }
    static Holder nextHolder(Inputs in) { return in.handOut(new Holder(in.nextInt())); }

    static Measured nextMeasured(Inputs in) {
        return of(new Class<?>[] { Tiny.class, Pair.class, Wide.class, Line.class }[in.choose(4)], in.nextInt());
    }

    static Token nextToken(Inputs in) { return in.surprises(12) ? null : token(in.nextInt()); }

    static Token token(int n) {
        return switch (n & 3) {
            case 0 -> new Word((byte) n, (char) n, n / 2f);
            case 1 -> new Span(n, ~n, n / 4.0);
            case 2 -> new Blank();
            default -> new Word((byte) 1, 'a', n);
        };
    }

    /** Long enough to be adaptive: a union, flat, or not yet decided. */
    static Token[] nextTokens(Inputs in) {
        Token[] array = new Token[256];
        for (int i = in.surprises(6) ? array.length : 0, first = in.nextInt(); i < array.length; i++) array[i] = token(first + i);
        return in.handOut(array);
    }

    static Object[] nextErased(Inputs in) {
        Class<?> type = new Class<?>[] { Pair.class, Pair.class, Wide.class, Named.class }[in.choose(4)];
        Object[] array = new Object[256];
        for (int i = in.surprises(6) ? array.length : 0, first = in.nextInt(); i < array.length; i++) array[i] = of(type, first + i);
        return in.handOut(array);
    }

    private static Measured of(Class<?> type, int n) {
        if (type == Tiny.class) return Tiny.of(n);
        if (type == Pair.class) return Pair.of(n);
        if (type == Wide.class) return Wide.of(n);
        if (type == Loose.class) return Loose.of(n);
        return type == Named.class ? Named.of(n) : Line.of(n);
    }

    @SuppressWarnings("unchecked")
    static <T> T[] nextArray(Inputs in, Class<T> type) {
        int length = in.nextLength(), first = in.nextInt();
        Object[] array = switch (in.choose(5)) {
            case 0 -> ValueClass.newReferenceArray(type, length);
            case 1 -> ValueClass.newNullRestrictedAtomicArray(type, length, of(type, 0));
            case 2 -> ValueClass.newNullRestrictedNonAtomicArray(type, length, of(type, 0));
            default -> (Object[]) Array.newInstance(type, length);
        };
        for (int i = in.surprises(6) ? 3 : 0; i < length; i++) array[i] = of(type, first + i);
        return (T[]) in.handOut(array);
    }
}

interface Measured extends Digestible {
    default int size() { return (int) digest(); }
}

sealed interface Token extends Measured {}

value record Word(byte kind, char letter, float weight) implements Token {
    Word {
        if (weight != weight) weight = 1;
    }

    public long digest() { return Case.mix(kind * 65536L + letter, weight); }
}

value record Span(long from, int to, double share) implements Token {
    Span {
        if (share != share) share = 1;
    }

    public long digest() { return Case.mix(from * 31 + to, share); }
}

value record Blank() implements Token {
    public long digest() { return 5; }
}

/** The case that no union holds. */
record Mark(int number) implements Token {
    public long digest() { return number; }
}

value record Tiny(byte small, boolean odd) implements Measured {
    static Tiny of(int n) { return new Tiny((byte) n, (n & 1) != 0); }
    Tiny plus(Tiny other) { return new Tiny((byte) (small + other.small), odd ^ other.odd); }
    public long digest() { return small * 2 + (odd ? 1 : 0); }
}

value record Pair(int x, int y) implements Measured {
    static Pair of(int n) { return new Pair(n, -n); }
    Pair plus(Pair other) { return new Pair(x + other.x, y + other.y); }
    public int size() { return x - y; }
    public long digest() { return x * 31L + y; }
}

value record Wide(long high, long low, int count) implements Measured {
    static Wide of(int n) { return new Wide((long) n << 30, ~n, n); }
    Wide plus(Wide other) { return new Wide(high + other.high, low ^ other.low, count + 1); }
    public long digest() { return (high * 31 + low) * 31 + count; }
}

@LooselyConsistentValue
value record Loose(double real, float imaginary) implements Measured {
    /** {@code ==} compares raw bits, and those of a computed NaN may differ from tier to tier. */
    Loose {
        if (real != real) real = 1;
        if (imaginary != imaginary) imaginary = 2;
    }

    static Loose of(int n) { return new Loose(n / 4.0, n); }
    Loose plus(Loose other) { return new Loose(real + other.real, imaginary - other.imaginary); }
    public long digest() { return Case.mix(Case.mix(0, real), imaginary); }
}

value record Named(Node node, short tag) implements Measured {
    static Named of(int n) { return new Named(new Node(n), (short) n); }
    Named plus(Named other) { return new Named(other.node, (short) (tag + other.tag)); }
    public long digest() { return node == null ? tag : node.intField * 31L + tag; }
}

value record Line(@NullRestricted Pair from, Pair to) implements Measured {
    static Line of(int n) { return new Line(Pair.of(n), n % 16 == 15 ? null : Pair.of(n + 1)); }
    Line plus(Line other) { return new Line(from.plus(other.from), to == null ? other.to : to); }
    public long digest() { return Case.mix(from.digest(), to); }
}

final class Holder implements Digestible {
    Tiny tiny;
    Pair pair;
    Wide wide;
    Loose loose;
    Named named;
    Line line;
    volatile Pair volatilePair;
    @NullRestricted Tiny strictTiny;
    @NullRestricted Pair strictPair;
    @NullRestricted Wide strictWide;
    @NullRestricted Loose strictLoose;
    @NullRestricted Named strictNamed;
    @NullRestricted Line strictLine;

    Holder(int n) {
        strictTiny = Tiny.of(n);
        strictPair = Pair.of(n);
        strictWide = Wide.of(n);
        strictLoose = Loose.of(n);
        strictNamed = Named.of(n);
        strictLine = Line.of(n);
        super();
        tiny = Tiny.of(~n);
        pair = volatilePair = Pair.of(~n);
        wide = Wide.of(~n);
        loose = Loose.of(~n);
        named = Named.of(~n);
        line = Line.of(~n);
    }

    public long digest() {
        return Case.mix(0, new Object[] { tiny, pair, wide, loose, named, line, volatilePair,
                strictTiny, strictPair, strictWide, strictLoose, strictNamed, strictLine });
    }
}
