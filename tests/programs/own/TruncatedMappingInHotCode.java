// flags: -Xbatch
// Each kind of access to a mapped file is hot before the file is cut short. The output is that of HotSpot's interpreter:
// its compiled code crashes on the first, with an index that the skipped load left undefined.
import static java.lang.foreign.ValueLayout.*;
import static java.nio.file.StandardOpenOption.*;

import java.lang.foreign.*;
import java.lang.invoke.VarHandle;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.*;

public class TruncatedMappingInHotCode {
    static final int SIZE = 1 << 18, FAR = SIZE / 2;
    static final VarHandle INT = JAVA_INT.varHandle();
    static final int[] TABLE = new int[256];
    static final byte[] BYTES = new byte[300];
    static long sum;

    public static void main(String[] args) throws Exception {
        try (var channel = FileChannel.open(Path.of("mapped"), READ, WRITE, CREATE, DELETE_ON_CLOSE)) {
            MemorySegment file = channel.map(FileChannel.MapMode.READ_WRITE, 0, SIZE, Arena.global()), far = file.asSlice(FAR, 300);
            Map<String, Runnable> accesses = new LinkedHashMap<>();
            accesses.put("index", () -> sum += TABLE[file.get(JAVA_BYTE, FAR) & 255]);
            accesses.put("loop", () -> {
                for (int i = 0; i < 16; i++) sum += far.getAtIndex(JAVA_LONG, i);
            });
            accesses.put("store", () -> file.set(JAVA_DOUBLE, FAR, sum));
            accesses.put("atomic", () -> sum += (int) INT.getAndAdd(file, (long) FAR, 1));
            accesses.put("copy from", () -> MemorySegment.copy(file, JAVA_BYTE, FAR, BYTES, 0, BYTES.length));
            accesses.put("copy to", () -> MemorySegment.copy(BYTES, 0, file, JAVA_BYTE, FAR, BYTES.length));
            accesses.put("fill", () -> far.fill((byte) 1));
            accesses.put("checksum", () -> new java.util.zip.CRC32C().update(far.asByteBuffer()));
            for (Runnable access : accesses.values()) {
                for (int i = 0; i < 20_000; i++) access.run();
            }
            channel.truncate(10);
            for (var access : accesses.entrySet()) {
                try {
                    // The error may arrive a little after the access.
                    for (int i = 0; i < 20; i++) {
                        access.getValue().run();
                        Thread.sleep(1);
                    }
                    System.out.println(access.getKey() + ": no error");
                } catch (InternalError expected) {
                    System.out.println(access.getKey() + ": InternalError");
                }
            }
            System.gc();
            System.out.println("the start is still there: " + file.get(JAVA_LONG, 0));
        }
    }
}
