package trial;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.netbeans.lib.profiler.heap.*;

/** Two analysers look for the leak in the dump that {@link Shop} leaves: LeakCanary's, and that of NetBeans and VisualVM. */
final class Main {
    @SuppressWarnings("deprecation")
    static void shark(File dump) {
        var finder = new shark.FilteringLeakingObjectFinder(List.of(object -> object instanceof shark.HeapObject.HeapInstance instance
            && instance.getInstanceClassName().equals("trial.Shop$Session")
            && instance.get("trial.Shop$Session", "isClosed").getValue().getAsBoolean()));
        var analysis = new shark.HeapAnalyzer(_ -> {}).analyze(dump, finder, List.of(), true, List.of(), shark.MetadataExtractor.Companion.getNO_OP(), null);
        if (!(analysis instanceof shark.HeapAnalysisSuccess success)) throw new AssertionError(analysis);
        var traces = success.getApplicationLeaks().stream().flatMap(leak -> leak.getLeakTraces().stream()).toList();
        System.out.println("Shark finds hundreds of closed sessions: " + (traces.size() > 200));
        // How a class is reached differs between VMs.
        traces.stream().map(trace -> trace.getReferencePath().stream().map(step -> step.getOwningClassSimpleName() + "." + step.getReferenceGenericName())
            .dropWhile(step -> !step.startsWith("Shop.")).toList()).filter(path -> !path.isEmpty()).distinct().forEach(System.out::println);
    }

    static void netBeans(File dump) throws Exception {
        Heap heap = HeapFactory.createHeap(dump);
        JavaClass shop = heap.getJavaClassByName("trial.Shop");
        var history = (Instance) shop.getValueOfStaticField("HISTORY");
        System.out.println("the history retains most of the heap: " + (history.getRetainedSize() > heap.getSummary().getTotalLiveBytes() * 0.6));
        System.out.println("and is among the biggest: " + heap.getBiggestObjectsByRetainedSize(5).contains(history));
        System.out.println("desks: " + heap.getJavaClassByName("trial.Shop$Ticket").getInstances().stream()
            .filter(ticket -> ticket.getValueOfField("session") != null).map(ticket -> ticket.getValueOfField("desk")).distinct().toList());
        for (FieldValue field : ((Instance) shop.getValueOfStaticField("PRICES")).getFieldValues()) {
            if (field instanceof ObjectFieldValue value && value.getInstance() instanceof PrimitiveArrayInstance lanes) System.out.println("prices: " + lanes.getValues());
        }
        for (GCRoot root : heap.getGCRoots()) {
            if (root instanceof ThreadObjectGCRoot thread && thread.getStackTrace() != null) {
                Arrays.stream(thread.getStackTrace()).filter(frame -> frame.getMethodName().equals("main")).forEach(System.out::println);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Process shop = new ProcessBuilder(Trial.HOME.resolve("bin/java").toString(), "--enable-preview", "--add-modules=jdk.incubator.vector", "-Xmx48m",
            "-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpGzipLevel=1", "-XX:HeapDumpPath=shop.hprof.gz", "-cp", System.getProperty("java.class.path"), "trial.Shop")
            .redirectErrorStream(true).redirectOutput(new File("shop.log")).start();
        System.out.println("exit " + shop.waitFor());
        Path dump = Path.of("shop.hprof");
        try (var packed = new GZIPInputStream(Files.newInputStream(Path.of("shop.hprof.gz")))) {
            Files.copy(packed, dump);
        }
        shark(dump.toFile());
        netBeans(dump.toFile());
    }
}
