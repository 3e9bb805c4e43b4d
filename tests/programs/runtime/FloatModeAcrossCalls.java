// flags: --enable-native-access=ALL-UNNAMED
// Java keeps its floating-point mode when a library changes it while loading, and in callbacks. C keeps its own.
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandles;
import java.nio.file.*;

public class FloatModeAcrossCalls {
    static final String SOURCE = """
        #include <fenv.h>
        #include <jni.h>
        static volatile double one = 1, tiny = 1e-20;

        static void disturb(void) {
            fesetround(FE_UPWARD);
        #ifdef __x86_64__
            __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040); // What -ffast-math does.
        #endif
        }
        #ifndef __TINYC__ // It cannot link a constructor into a library.
        __attribute__((constructor)) static void on_load(void) { disturb(); }
        #endif

        static int calm_down(void) {
            int was_disturbed = one + tiny > one;
            fesetenv(FE_DFL_ENV);
            return was_disturbed;
        }
        int upcall(void (*function)(void)) {
            disturb();
            function();
            return calm_down();
        }
        JNIEXPORT jboolean JNICALL Java_FloatModeAcrossCalls_callBack(JNIEnv *e, jclass c) {
            jmethodID show = (*e)->GetStaticMethodID(e, c, "show", "()V");
            disturb();
            (*e)->CallStaticVoidMethod(e, c, show);
            return calm_down();
        }
        """;
    static volatile double one = 1, tiny = 1e-20, least = Double.MIN_NORMAL;

    static native boolean callBack();

    static void show() {
        System.out.println("to nearest " + (one + tiny == one) + ", subnormal " + Double.doubleToRawLongBits(least / 4));
    }

    public static void main(String[] args) throws Throwable {
        String include = "-I" + System.getProperty("java.home") + "/include";
        Files.writeString(Path.of("mode.c"), SOURCE);
        new ProcessBuilder("cc", "-shared", "-fPIC", include, include + "/linux", "-o", "libmode.so", "mode.c", "-lm").inheritIO().start().waitFor();
        System.load(Path.of("libmode.so").toAbsolutePath().toString());
        show();
        System.out.println("the JNI function kept its mode: " + callBack());

        Linker linker = Linker.nativeLinker();
        var type = FunctionDescriptor.ofVoid();
        var stub = linker.upcallStub(MethodHandles.lookup().findStatic(FloatModeAcrossCalls.class, "show", type.toMethodType()), type, Arena.global());
        var upcall = linker.downcallHandle(SymbolLookup.loaderLookup().findOrThrow("upcall"), FunctionDescriptor.of(JAVA_INT, ADDRESS));
        System.out.println("the foreign function kept its mode: " + upcall.invoke(stub));
    }
}
