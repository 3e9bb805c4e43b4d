// Unsafe accesses see, and are seen by, plain accesses to the same field, element or native memory.
// flags: --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED
import jdk.internal.misc.Unsafe;

public class UnsafeAccesses {
    static final Unsafe U = Unsafe.getUnsafe();
    static class Cell { boolean z; byte b; short s; char c; int i; long j; float f; double d; Object o; }
    static long offset(String name) { return U.objectFieldOffset(Cell.class, name); }
    static final long Z = offset("z"), B = offset("b"), S = offset("s"), C = offset("c"), I = offset("i"), J = offset("j"), F = offset("f"), D = offset("d"), O = offset("o");
    static final long BASE = Unsafe.ARRAY_BYTE_BASE_OFFSET, INTS = Unsafe.ARRAY_INT_BASE_OFFSET, OBJECTS = Unsafe.ARRAY_OBJECT_BASE_OFFSET;
    static final int OBJECT_SHIFT = Integer.numberOfTrailingZeros(Unsafe.ARRAY_OBJECT_INDEX_SCALE);

    static long fields(Cell cell, int n) {
        cell.i = n; U.putInt(cell, I, U.getInt(cell, I) + 1);
        U.putByte(cell, B, (byte) n); U.putShortVolatile(cell, S, (short) (n * 77)); U.putCharRelease(cell, C, (char) -n);
        U.putBoolean(cell, Z, (n & 1) == 0); U.putFloatOpaque(cell, F, n / 4f); U.putDouble(cell, D, cell.f * 3);
        U.putReference(cell, O, n % 3 == 0 ? null : "x");
        return cell.i + cell.b + cell.s + cell.c + (cell.z ? 5 : 0) + (long) cell.d + (cell.o == null ? 1 : 2) + U.getByteAcquire(cell, B) + U.getChar(cell, C);
    }
    static long fresh(int n) { return fields(new Cell(), n); }
    static long untyped(Object base, long offset, Cell cell, int n) { cell.j = n; U.putLong(base, offset, cell.j * 3); return cell.j + U.getLong(base, offset); }
    static long atomics(Cell cell, int n) {
        cell.i = n; cell.b = (byte) n; cell.s = (short) -n; cell.o = cell;
        long sum = U.getAndAddInt(cell, I, 2) + cell.i + U.getAndAddByte(cell, B, (byte) 100) + cell.b + U.getAndSetShort(cell, S, (short) 3) + cell.s;
        sum = sum * 2 + (U.compareAndSetInt(cell, I, n + (n & 2), 7) ? 1 : 0) + cell.i;
        sum = sum * 2 + U.compareAndExchangeByte(cell, B, (byte) (n + 100), (byte) -5) + cell.b + U.getAndSetLong(cell, J, n);
        sum = sum * 2 + (U.compareAndSetReference(cell, O, (n & 1) == 0 ? cell : null, "new") ? 1 : 0);
        sum = sum * 2 + (U.getAndSetReference(cell, O, new int[1]) == cell ? 1 : 0) + (cell.o instanceof int[] ? 1 : 0);
        return sum + U.getAndBitwiseOrInt(cell, I, 64) + (U.compareAndSetBoolean(cell, Z, cell.z, !cell.z) ? 1 : 0);
    }
    static long views(byte[] bytes, int n) {
        int at = n % 24;
        bytes[at + 1] = 9;
        U.putLongUnaligned(bytes, BASE + at, n * 0x0102030405060708L, (n & 1) == 0);
        long sum = bytes[at + 1];
        bytes[at + 2] = (byte) n;
        return sum + U.getIntUnaligned(bytes, BASE + at) + U.getShortUnaligned(bytes, BASE + 3, true) + U.getCharUnaligned(bytes, BASE + at + 1);
    }
    static long freshViews(int n) { int[] a = {n, -n}; long both = U.getLong(a, INTS); U.putByte(a, INTS + 5, (byte) 1); return both + a[1]; }
    static long elements(int[] ints, Object[] objects, int n) {
        int at = n & 3;
        ints[at] = n; U.getAndAddInt(ints, INTS + ((long) at << 2), 4);
        objects[at] = null; U.putReferenceRelease(objects, OBJECTS + ((long) at << OBJECT_SHIFT), "e" + at);
        return ints[at] + U.getInt(ints, INTS + 8) + objects[at].hashCode();
    }
    static long offHeap(long address, byte[] bytes, int n) {
        U.setMemory(address, 32, (byte) n); U.putInt(address + 4, n); U.putShort(null, address + 5, (short) 1);
        bytes[4] = 0; U.copyMemory(null, address, bytes, BASE, n % 33);
        return U.getLong(address) + bytes[4] + U.getByte(address + 31);
    }

    public static void main(String[] args) throws Exception {
        Cell cell = new Cell(), other = new Cell();
        byte[] bytes = new byte[32]; int[] ints = new int[4]; Object[] objects = new Object[4];
        long address = U.allocateMemory(32);
        long[] sums = new long[9];
        for (int n = 0; n < 40_000; n++) {
            long[] results = {
                fields(cell, n), fresh(n), atomics(cell, n), views(bytes, n), freshViews(n), elements(ints, objects, n), offHeap(address, bytes, n),
                n % 3 == 0 ? untyped(cell, J, cell, n) : n % 3 == 1 ? untyped(other, J, cell, n) : untyped(null, address, cell, n),
                ((Cell) U.allocateInstance(Cell.class)).i + ((long[]) U.allocateUninitializedArray(long.class, n & 7)).length,
            };
            for (int i = 0; i < sums.length; i++) sums[i] = sums[i] * 31 + results[i];
        }
        for (long sum : sums) System.out.println(sum);
    }
}
