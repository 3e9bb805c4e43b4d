// flags: --enable-preview
/** Values stay in registers until something needs a pointer. */
public class Boxing {
    value record Complex(float re, float im) {
        Complex plus(Complex other) { return new Complex(re + other.re, im + other.im); }
    }

    static final class Holder {
        Complex flat = new Complex(0, 0);
        Object boxed;
    }

    // snapshot: boxing
    // final: no New
    static float carriedByLoop(int n) {
        Complex sum = new Complex(0, 0);
        for (int i = 0; i < n; i++) sum = sum.plus(new Complex(i, 1));
        return sum.re * sum.im;
    }

    // snapshot: boxing
    // final: 1 New
    static void boxedOnlyWhereStored(Holder holder, int x) {
        Complex value = new Complex(x, 2);
        if ((x & 7) == 0) holder.boxed = value;
    }

    // final: no New
    static float mergedWithNull(int x) {
        Complex value = (x & 1) == 0 ? null : new Complex(x, 2);
        return value == null ? 0 : value.re;
    }

    // final: no New, no CardMark
    static void flatField(Holder holder) {
        holder.flat = holder.flat.plus(new Complex(1, 1));
    }

    // final: no New, no CardMark
    static void flatElement(Complex[] values, int i) {
        values[i] = new Complex(i, i);
    }

    // final: no New, no Call
    static boolean same(int x, int y) {
        return new Complex(x, 1) == new Complex(y, 1);
    }

    static final java.lang.invoke.VarHandle ELEMENT = java.lang.invoke.MethodHandles.arrayElementVarHandle(Complex[].class);

    // final: no New
    // final: no Call
    // final: 1 Atomic(CompareAndSet
    static boolean swappedInPlace(Complex[] array, int index) {
        Complex seen = (Complex) ELEMENT.getVolatile(array, index);
        return ELEMENT.compareAndSet(array, index, seen, seen.plus(seen));
    }

    public static void main(String[] args) {
        Holder holder = new Holder();
        Complex[] values = new Complex[8];
        for (int i = 0; i < 1000; i++) {
            carriedByLoop(i & 1);
            boxedOnlyWhereStored(holder, i);
            swappedInPlace(new Complex[] {new Complex(1, 2)}, 0);
            mergedWithNull(i);
            flatField(holder);
            flatElement(values, i & 7);
            same(i & 1, 1);
        }
    }
}
