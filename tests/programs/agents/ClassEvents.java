// flags: -agentpath:./libClassEvents.so --enable-native-access=ALL-UNNAMED
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.invoke.MethodHandles;
import java.util.Map;

/** Classes come and go: the load hook in two environments, loading, preparing, unloading, and additions to the search paths. */
public class ClassEvents {
    interface SeenFace {}

    static class SeenBase {
        static { System.out.println("SeenBase is initialized"); }
    }

    static class SeenChild extends SeenBase implements SeenFace {
        static String text() { return "marker 0"; }
    }

    static native void listed(String title, ClassLoader loader, boolean ofAllLoaders);
    static native void search(String bootJar, String systemJar);
    static native int hiddenEvents();
    static native String unloaded();

    static byte[] empty(String name) {
        return ClassFile.of().build(ClassDesc.of(name), builder -> {});
    }

    static void inOwnLoader() throws Exception {
        var loader = new ClassBytes.Loader();
        Class.forName(loader.define(empty("SeenBriefly")).arrayType().getName(), true, loader);
        Class.forName("ClassEvents$SeenBase", false, loader);
        listed("the loader knows", loader, false);
        try {
            loader.define(empty("SeenBriefly"));
        } catch (LinkageError e) {
            System.out.println("defined twice: " + e.getClass().getName());
        }
    }

    public static void main(String[] args) throws Exception {
        Class.forName("ClassEvents$SeenChild", false, ClassEvents.class.getClassLoader());
        System.out.println("loaded, but not linked");
        System.out.println("each hook has added one: " + SeenChild.text());
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(empty("SeenHidden"), true).lookupClass();
        System.out.println("events for a hidden class: " + hiddenEvents());
        inOwnLoader();
        Agent.await("unloading", () -> { System.gc(); return unloaded() != null; });
        System.out.println("unloaded " + unloaded());

        search(Child.jar("boot.jar", Map.of("SeenOnBootPath", empty("SeenOnBootPath"))),
                Child.jar("system.jar", Map.of("SeenOnClassPath", empty("SeenOnClassPath"))));
        System.out.println("loader " + Class.forName("SeenOnBootPath", true, null).getClassLoader());
        System.out.println("loader " + Class.forName("SeenOnClassPath").getClassLoader().getName());
        listed("the boot loader knows", null, false);
        listed("all loaders know", null, true);
        java.lang.ref.Reference.reachabilityFence(hidden);
    }
}
