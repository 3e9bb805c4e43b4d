// flags: --enable-native-access=ALL-UNNAMED
// C returns with another rounding mode. Java rounds to nearest all the same (JVMS 2.8), and later calls to C find the mode that it set.
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.nio.file.*;

public class FloatModeLeftByC {
    static final String SOURCE = """
        #include <fenv.h>
        static volatile double one = 1, tiny = 1e-20;
        void Java_FloatModeLeftByC_roundUp(void) { fesetround(FE_UPWARD); }
        void Java_FloatModeLeftByC_roundToNearest(void) { fesetround(FE_TONEAREST); }
        int Java_FloatModeLeftByC_roundsUp(void) { return one + tiny > one; }
        """;
    static volatile double one = 1, tiny = 1e-20;

    static native void roundUp();

    static native void roundToNearest();

    static native int roundsUp();

    static Object downcall(String name, FunctionDescriptor type) throws Throwable {
        return Linker.nativeLinker().downcallHandle(SymbolLookup.loaderLookup().findOrThrow("Java_FloatModeLeftByC_" + name), type).invoke();
    }

    static void show(String when) throws Throwable {
        System.out.println(when + ": Java rounds up " + (one + tiny > one) + ", JNI " + roundsUp() + ", downcall " + downcall("roundsUp", FunctionDescriptor.of(JAVA_INT)));
    }

    public static void main(String[] args) throws Throwable {
        Files.writeString(Path.of("mode.c"), SOURCE);
        new ProcessBuilder("cc", "-shared", "-fPIC", "-o", "libmode.so", "mode.c", "-lm").inheritIO().start().waitFor();
        System.load(Path.of("libmode.so").toAbsolutePath().toString());
        roundUp();
        show("set through JNI");
        roundToNearest();
        show("set back");
        downcall("roundUp", FunctionDescriptor.ofVoid());
        show("set through a downcall");
    }
}
