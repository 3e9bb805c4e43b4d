// flags: --add-opens=java.base/java.lang=ALL-UNNAMED -Xbatch
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** LiveStackFrame shows the locals, operands and monitors of frames, before and after they are optimized. */
public class LiveFrames {
    static final Class<?> LIVE = type("java.lang.LiveStackFrame"), SLOT = type("java.lang.LiveStackFrame$PrimitiveSlot");
    static final StackWalker WALKER = (StackWalker) call(LIVE, "getStackWalker", null);
    static final String LOCK = "lock";
    static List<String> seen;

    static Class<?> type(String name) {
        try {
            return Class.forName(name);
        } catch (ClassNotFoundException e) {
            throw new AssertionError(e);
        }
    }

    static Object call(Class<?> holder, String name, Object receiver) {
        try {
            Method method = holder.getDeclaredMethod(name);
            method.setAccessible(true);
            return method.invoke(receiver);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    /** A slot has 64 bits. The upper half of an int's is the VM's choice, and so is the first of a long's two. */
    static String show(Object[] slots, String types) {
        var shown = new ArrayList<Object>();
        for (int i = 0; i < types.length(); i++) {
            long bits = SLOT.isInstance(slots[i]) ? (long) call(SLOT, "longValue", slots[i]) : 0;
            shown.add(switch (types.charAt(i)) {
                case 'I' -> (int) bits;
                case 'J' -> bits;
                case 'D' -> Double.longBitsToDouble(bits);
                case 'L' -> slots[i];
                default -> "_";
            });
        }
        return slots.length + " " + shown;
    }

    static int look(boolean isWanted) {
        if (!isWanted) return 0;
        var frame = WALKER.walk(frames -> frames.filter(each -> each.getMethodName().equals("observed")).findFirst().orElseThrow());
        seen = List.of(show((Object[]) call(LIVE, "getLocals", frame), "LI_J_DL"), Arrays.toString((Object[]) call(LIVE, "getMonitors", frame)),
                "" + Arrays.asList((Object[]) call(LIVE, "getStack", frame)).contains("operand"));
        return 1;
    }

    static int second(String first, int second) { return first.length() + second; }

    double observed(int i, long j, double d, String text) {
        synchronized (LOCK) {
            return second(OPERAND[0], look(i % 1000 == 0)) + i + j + d + text.length() + hashCode();
        }
    }

    static final String[] OPERAND = {"operand"};

    @Override
    public String toString() { return "the receiver"; }

    public static void main(String[] args) throws Exception {
        var receiver = new LiveFrames();
        for (Thread.Builder kind : Agent.bothKinds()) {
            Agent.start(kind, "observed", () -> {
                for (int i = 0; i <= 30_000; i++) {
                    receiver.observed(i, 1L << 40, 0.5, "text");
                    if (i % 30_000 == 0) System.out.println(seen);
                }
            }).join();
        }
    }
}
