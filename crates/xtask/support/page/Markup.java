import java.nio.charset.StandardCharsets;

/** Has a finding whose class name and source line are markup. */
public final class Markup {
    value record Xxxxxxxxxxx(int number) {}

    public static final class Work implements Runnable {
        Object kept;

        public void run() {
            for (int i = 0; i < 50_000_000; i++) {
                kept = new Xxxxxxxxxxx(i); // </script><img src=x onerror=alert(1)><!--
            }
        }
    }

    /** No Java source can give a class such a name, so this renames it in the class files. */
    static final class Renamer extends ClassLoader {
        static final String PLAIN = "Xxxxxxxxxxx", MARKUP = "<i>&amp<b>!";

        Renamer() {
            super(null);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            try (var file = Markup.class.getResourceAsStream(name.replace(MARKUP, PLAIN) + ".class")) {
                String text = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1).replace(PLAIN, MARKUP);
                return defineClass(name, text.getBytes(StandardCharsets.ISO_8859_1), 0, text.length());
            } catch (java.io.IOException problem) {
                throw new ClassNotFoundException(name, problem);
            }
        }
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        ((Runnable) new Renamer().loadClass("Markup$Work").getConstructor().newInstance()).run();
    }
}
