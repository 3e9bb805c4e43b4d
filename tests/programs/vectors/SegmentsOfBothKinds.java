// flags: --add-modules=jdk.incubator.vector
// A vector store through a segment that is sometimes an array and sometimes native memory must be seen by a scalar load
// of that native memory, though the store's base is known to be a byte[] whenever it is not null.
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import jdk.incubator.vector.IntVector;

public class SegmentsOfBothKinds {
    static long storeAndRead(MemorySegment either, MemorySegment offHeap, int trips) {
        long sum = 0;
        for (int i = 0; i < trips; i++) {
            sum += offHeap.get(ValueLayout.JAVA_INT, 0);
            IntVector.broadcast(IntVector.SPECIES_128, i).intoMemorySegment(either, 0, ByteOrder.nativeOrder());
        }
        return sum;
    }

    public static void main(String[] args) {
        MemorySegment offHeap = Arena.global().allocate(16, 16), onHeap = MemorySegment.ofArray(new byte[16]);
        long total = 0;
        for (int round = 0; round < 6000; round++) {
            total += storeAndRead(round % 2 == 0 ? offHeap : onHeap, offHeap, 50);
        }
        System.out.println(total);
    }
}
