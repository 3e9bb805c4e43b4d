import java.io.IOException;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/** {@code sleipnir --compile-all}: puts every method of some modules, jars and folders through the optimizer. */
public final class CompileAll {
    private static final long COMPILER_STACK_SIZE = 64 << 20;
    private static final int BAR_WIDTH = 40;

    private record Entry(String name, ClassLoader loader) {}

    private record Counts(long compiled, long tooLarge, long givenUp, long unloadable) {
        Counts plus(Counts other) {
            return new Counts(compiled + other.compiled, tooLarge + other.tooLarge, givenUp + other.givenUp,
                    unloadable + other.unloadable);
        }
    }

    /** Links the class and compiles its methods. Returns how many were compiled, too large and given up on. */
    private static native int[] compile(Class<?> type);

    @SuppressWarnings("restricted")
    public static void main(String[] targets) throws InterruptedException, ExecutionException {
        System.load(Path.of(System.getProperty("java.home"), "lib/server/libjvm.so").toString());
        List<Entry> entries = entriesOf(targets);
        long start = System.nanoTime();
        Counts total = compileAll(entries);
        System.out.printf(Locale.ROOT, "%d methods of %d classes compiled in %.1f s; %d over the size budget; %d given up on%n",
                total.compiled, entries.size() - total.unloadable, (System.nanoTime() - start) / 1e9, total.tooLarge, total.givenUp);
        if (total.unloadable > 0) System.out.println(total.unloadable + " classes could not be loaded");
        System.exit(total.givenUp > 0 || total.unloadable == entries.size() ? 1 : 0);
    }

    private static List<Entry> entriesOf(String[] targets) {
        List<Entry> entries = new ArrayList<>();
        var loader = new URLClassLoader(new URL[0]) {
            void add(Path path) throws IOException {
                addURL(path.toUri().toURL());
            }
        };
        for (String target : targets) {
            try {
                Optional<Module> module = ModuleLayer.boot().findModule(target);
                if (module.isEmpty()) loader.add(Path.of(target));
                List<String> files = module.isPresent() ? filesOfModule(target) : filesAt(Path.of(target));
                ClassLoader owner = module.isPresent() ? module.get().getClassLoader() : loader;
                files.stream()
                        .filter(file -> file.endsWith(".class") && !file.endsWith("module-info.class") && !file.startsWith("META-INF/"))
                        .map(file -> file.substring(0, file.length() - ".class".length()).replace('/', '.'))
                        .sorted()
                        .forEach(name -> entries.add(new Entry(name, owner)));
            } catch (IOException | RuntimeException problem) {
                fail(target + " is not a module of the JDK, a jar or a folder: " + problem);
            }
        }
        if (entries.isEmpty()) fail("found no class in " + String.join(", ", targets));
        return entries;
    }

    private static List<String> filesOfModule(String name) throws IOException {
        try (ModuleReader reader = ModuleFinder.ofSystem().find(name).orElseThrow().open()) {
            return reader.list().toList();
        }
    }

    private static List<String> filesAt(Path path) throws IOException {
        try (FileSystem jar = Files.isDirectory(path) ? null : FileSystems.newFileSystem(path)) {
            Path root = jar == null ? path : jar.getPath("/");
            try (Stream<Path> files = Files.walk(root)) {
                return files.map(file -> root.relativize(file).toString()).toList();
            }
        }
    }

    private static Counts compileAll(List<Entry> entries) throws InterruptedException, ExecutionException {
        var threads = Thread.ofPlatform().daemon().stackSize(COMPILER_STACK_SIZE).factory();
        ExecutorService pool = Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors(), threads);
        List<Future<Counts>> results = entries.stream().map(entry -> pool.submit(() -> compile(entry))).toList();
        boolean showsProgress = System.console() != null && System.console().isTerminal();
        Counts total = new Counts(0, 0, 0, 0);
        for (int done = 0; done < results.size(); done++) {
            if (showsProgress) {
                int filled = done * BAR_WIDTH / results.size();
                System.out.print("[" + "#".repeat(filled) + " ".repeat(BAR_WIDTH - filled) + "] " + done + "/" + results.size() + " classes\r");
            }
            total = total.plus(results.get(done).get());
        }
        if (showsProgress) System.out.print("\033[K");
        return total;
    }

    private static Counts compile(Entry entry) {
        try {
            int[] counts = compile(Class.forName(entry.name, false, entry.loader));
            return new Counts(counts[0], counts[1], counts[2], 0);
        } catch (ClassNotFoundException | LinkageError | SecurityException problem) {
            System.err.println("cannot load " + entry.name + ": " + problem);
            return new Counts(0, 0, 0, 1);
        }
    }

    private static void fail(String message) {
        System.err.println("sleipnir: " + message);
        System.exit(1);
    }
}
