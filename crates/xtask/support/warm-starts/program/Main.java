import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.LongSupplier;

/** Runs cases whose outcomes depend on the classes that the folders beside this one replace. */
public class Main {
    /** Shows which classes the verifier loads, and in which order. */
    static class Loader extends ClassLoader {
        Loader() {
            super(null);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            System.out.println("loading " + name);
            try (InputStream file = ClassLoader.getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
                if (file == null) throw new ClassNotFoundException(name);
                byte[] bytes = file.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        for (ClassLoader loader : List.of(ClassLoader.getSystemClassLoader(), new Loader())) {
            for (String name : List.of("Upcast", "Tagging", "Peeking", "Summing")) {
                try {
                    Object made = Class.forName("Cases$" + name, true, loader).getConstructor().newInstance();
                    System.out.println(name + " gives " + ((LongSupplier) made).getAsLong());
                } catch (LinkageError e) {
                    System.out.println(name + " fails with " + e.getClass().getSimpleName());
                }
            }
        }
    }
}
