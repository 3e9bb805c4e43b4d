// Only its this_class constant means a hidden class. A descriptor or another constant with the same name means the
// ordinary class of that name, in the verifier and at run time.
import java.lang.invoke.MethodHandles;
import java.nio.charset.StandardCharsets;

public class HiddenClassOwnName {
    static void run(String name) throws Throwable {
        byte[] bytes = HiddenClassOwnName.class.getResourceAsStream(name + ".class").readAllBytes();
        // javac would share one constant between the two names.
        bytes = new String(bytes, StandardCharsets.ISO_8859_1).replace("Sibling", "Twinned").getBytes(StandardCharsets.ISO_8859_1);
        try {
            Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
            System.out.println(name + ": " + hidden.getDeclaredMethod("test").invoke(null));
        } catch (VerifyError expected) {
            System.out.println(name + ": VerifyError");
        }
    }

    public static void main(String[] args) throws Throwable {
        for (String name : new String[] {"Returns", "Receives", "Stores", "KeepsToItself", "Twinned"}) run(name);
    }
}

class Returns {
    static Returns test() { return new Returns(); }
}

class Receives {
    int number;
    static int test(Receives other) { return other.number; }
}

class Stores {
    static Stores last;
    static void test() { last = new Stores(); }
}

class KeepsToItself {
    private int number = 7;
    static Object test() { return new KeepsToItself().number + " " + KeepsToItself.class.isHidden(); }
}

class Twinned {
    static Object test() {
        Object own = new Twinned();
        return Twinned.class.isHidden() + " " + Sibling.class.isHidden() + " " + (own instanceof Sibling) + " " + Sibling.class.getName();
    }
}

class Sibling {}
