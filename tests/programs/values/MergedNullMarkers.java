// flags: --enable-preview --add-exports=java.base/jdk.internal.value=ALL-UNNAMED
// A value that comes from arrays of several layouts is null or not, whichever bit each layout keeps that in.
import jdk.internal.value.ValueClass;

public class MergedNullMarkers {
    value record Wide(long high, long low, int count) {}

    static Wide[] copyFirst(Wide[] from) {
        Wide[] to = { new Wide(1, 2, 3), new Wide(4, 5, 6) };
        to[0] = from[0];
        return to;
    }

    public static void main(String[] args) {
        Wide wide = new Wide(7, 8, 9);
        Wide[][] arrays = {
            { wide }, { null },
            (Wide[]) ValueClass.newNullRestrictedNonAtomicArray(Wide.class, 1, wide),
            (Wide[]) ValueClass.newReferenceArray(Wide.class, 1),
        };
        int wrong = 0;
        for (int i = 0; i < 400_000; i++) {
            if (copyFirst(arrays[i & 3])[0] != ((i & 1) == 0 ? wide : null)) wrong++;
        }
        System.out.println(wrong + " wrong");
    }
}
