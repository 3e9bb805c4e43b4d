package trial;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** A master, two workers and their executors on loopback. An executor is killed while it holds half of a shuffle. */
final class Main {
    private static final String LOOPBACK = "127.0.0.1";
    private static final Path SPARK_HOME = Path.of("spark").toAbsolutePath();
    private static final List<Process> DAEMONS = new ArrayList<>();

    private Main() {}

    /** Workers start executors from what is in {@code jars/}. */
    static void install() throws IOException {
        Path jars = Files.createDirectories(SPARK_HOME.resolve("jars"));
        Files.createFile(SPARK_HOME.resolve("RELEASE"));
        int number = 0;
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            if (entry.endsWith(".jar")) {
                Files.createSymbolicLink(jars.resolve(number++ + "-" + Path.of(entry).getFileName()), Path.of(entry));
            }
        }
    }

    static Process startDaemon(String name, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(Trial.HOME.resolve("bin/java").toString(), "-Xmx128m", "-cp", SPARK_HOME + "/jars/*",
            "-Dspark.master.rest.enabled=false"));
        command.addAll(List.of(arguments));
        var builder = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(new File(name + ".log"));
        builder.environment().putAll(Map.of("JAVA_HOME", Trial.HOME.toString(), "SPARK_HOME", SPARK_HOME.toString(),
            "SPARK_SCALA_VERSION", "2.13", "SPARK_LOCAL_IP", LOOPBACK, "SPARK_LOCAL_DIRS", Path.of(name).toAbsolutePath().toString()));
        DAEMONS.add(builder.start());
        return DAEMONS.getLast();
    }

    static void awaitLine(String name, String text) throws Exception {
        for (int tries = 0; !Files.readString(Path.of(name + ".log")).contains(text); tries++) {
            if (tries == 1200 || !DAEMONS.stream().allMatch(Process::isAlive)) {
                throw new IOException(name + ".log does not say '" + text + "'");
            }
            Thread.sleep(100);
        }
    }

    static String startCluster() throws Exception {
        String port;
        try (var free = new ServerSocket(0, 1, InetAddress.getByName(LOOPBACK))) {
            port = String.valueOf(free.getLocalPort());
        }
        String master = "spark://" + LOOPBACK + ":" + port;
        startDaemon("master", "org.apache.spark.deploy.master.Master", "--host", LOOPBACK, "--port", port, "--webui-port", "0");
        awaitLine("master", "I have been elected leader");
        for (String worker : List.of("worker1", "worker2")) {
            startDaemon(worker, "org.apache.spark.deploy.worker.Worker", "--host", LOOPBACK, "--webui-port", "0", "--cores", "1", "--memory", "512m",
                "--work-dir", Path.of(worker).toAbsolutePath().toString(), master);
            awaitLine(worker, "Successfully registered with master");
        }
        return master;
    }

    static void compute(SparkSession spark) throws Exception {
        JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
        List<Integer> parts = IntStream.range(0, 8).boxed().toList();
        List<String> machines = context.parallelize(parts, 8).map(_ -> System.getProperty("java.vm.name")).distinct().collect();
        System.out.println("the executors run on the driver's kind of VM: " + machines.equals(List.of(System.getProperty("java.vm.name"))));

        JavaPairRDD<Integer, Long> sums = context.parallelize(parts, 8)
            .flatMap(part -> IntStream.range(part * 250_000, (part + 1) * 250_000).boxed().iterator())
            .mapToPair(number -> new Tuple2<>(Integer.bitCount(number * 0x9e3779b9) % 7, (long) number)).reduceByKey(Long::sum, 4);
        System.out.println("before the loss: " + new TreeMap<>(sums.collectAsMap()));
        ProcessHandle victim = DAEMONS.getLast().children().findFirst().orElseThrow();
        victim.destroyForcibly();
        victim.onExit().get();
        System.out.println("after the loss:  " + new TreeMap<>(sums.collectAsMap()));
        awaitLine("master", "/2 on worker");
        System.out.println("the master has started another executor");
        spark.sql("""
            select a.id % 5 as kind, count(*), sum(hash(a.id, b.id)) from range(0, 400000, 1, 4) a
            join range(0, 400000, 3, 4) b on a.id = b.id group by kind order by kind""").collectAsList().forEach(System.out::println);
    }

    public static void main(String[] args) throws Exception {
        install();
        try {
            long start = System.nanoTime();
            String master = startCluster(), here = Path.of("").toAbsolutePath().toString();
            long started = System.nanoTime();
            SparkSession.Builder builder = SparkSession.builder();
            builder.master(master).appName("trial").config("spark.ui.enabled", false).config("spark.log.level", "WARN")
                .config("spark.driver.host", LOOPBACK).config("spark.driver.bindAddress", LOOPBACK)
                .config("spark.executor.memory", "512m").config("spark.cores.max", 2).config("spark.scheduler.minRegisteredResourcesRatio", 1.0)
                .config("spark.scheduler.maxRegisteredResourcesWaitingTime", "120s")
                .config("spark.executor.extraClassPath", System.getProperty("java.class.path").split(File.pathSeparator)[0])
                .config("spark.local.dir", here).config("spark.sql.warehouse.dir", here).config("spark.sql.shuffle.partitions", 4)
                .config("spark.sql.autoBroadcastJoinThreshold", -1);
            try (SparkSession spark = builder.getOrCreate()) {
                compute(spark);
            }
            Trial.figure("the cluster starts in %.1f s, jobs %.1f s", (started - start) / 1e9, (System.nanoTime() - started) / 1e9);
        } finally {
            for (Process daemon : DAEMONS.reversed()) {
                daemon.descendants().forEach(ProcessHandle::destroyForcibly);
                daemon.destroyForcibly().waitFor();
            }
        }
    }
}
