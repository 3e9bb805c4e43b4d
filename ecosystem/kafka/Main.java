package trial;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** A broker takes records, is killed, recovers its logs, and hands the records to a consumer group. */
final class Main {
    private static final int RECORDS = 300_000;
    private static final Path SETTINGS = Path.of("server.properties");
    private static final String JAVA = Trial.HOME.resolve("bin/java").toString();
    private static final String CLASS_PATH = System.getProperty("java.class.path");
    /** Those of kafka-server-start.sh, but for JMX: the JDK's local connector listens on all addresses. */
    private static final String OPTIONS = "-Xmx1G -Xms1G -server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35"
        + " -XX:+ExplicitGCInvokesConcurrent -XX:MaxInlineLevel=15 -Djava.awt.headless=true"
        + " -Xlog:gc*:file=kafkaServer-gc.log:time,tags:filecount=10,filesize=100M";

    private Main() {}

    /** Returns the broker's address. */
    static String format() throws Exception {
        InetAddress loopback = InetAddress.getByName("127.0.0.1");
        String broker, controller;
        try (var first = new ServerSocket(0, 1, loopback); var second = new ServerSocket(0, 1, loopback)) {
            broker = "127.0.0.1:" + first.getLocalPort();
            controller = "127.0.0.1:" + second.getLocalPort();
        }
        Files.writeString(SETTINGS, """
            process.roles=broker,controller
            node.id=1
            listeners=PLAINTEXT://%s,CONTROLLER://%s
            controller.listener.names=CONTROLLER
            controller.quorum.voters=1@%2$s
            log.dirs=data
            offsets.topic.replication.factor=1
            offsets.topic.num.partitions=2
            group.initial.rebalance.delay.ms=0
            broker.session.timeout.ms=4000
            broker.heartbeat.interval.ms=500
            """.formatted(broker, controller));
        Trial.run(JAVA, "-Xmx256M", "-cp", CLASS_PATH, "kafka.tools.StorageTool", "format", "-t", "MkU3OEVBNTcwNTJENDM2Qg", "-c", SETTINGS);
        return broker;
    }

    static Process start(String log) throws Exception {
        List<String> command = new ArrayList<>(List.of(JAVA));
        command.addAll(List.of(OPTIONS.split(" ")));
        command.addAll(List.of("-cp", CLASS_PATH, "kafka.Kafka", SETTINGS.toString()));
        Process broker = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(new File(log)).start();
        for (int tries = 0; !Files.readString(Path.of(log)).contains("Kafka Server started"); tries++) {
            if (tries == 2400 || !broker.isAlive()) {
                broker.destroyForcibly();
                throw new IOException("the broker did not start; see " + log);
            }
            Thread.sleep(50);
        }
        return broker;
    }

    static void produce(String address) throws Exception {
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", address))) {
            admin.createTopics(List.of(new NewTopic("orders", 3, (short) 1))).all().get();
        }
        Map<String, Object> settings = Map.of("bootstrap.servers", address, "compression.type", "gzip");
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            List<Future<?>> receipts = new ArrayList<>();
            for (int i = 0; i < RECORDS; i++) {
                receipts.add(producer.send(new ProducerRecord<>("orders", "customer-" + i % 1000, "order " + i + " " + "x".repeat(i % 200))));
            }
            for (Future<?> receipt : receipts) {
                receipt.get();
            }
        }
    }

    static void consume(String address) throws IOException {
        Map<String, Object> settings = Map.of("bootstrap.servers", address, "group.id", "tally", "auto.offset.reset", "earliest");
        // The hash depends on the order within a partition.
        Map<Integer, Long> hashes = new TreeMap<>();
        int count = 0;
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of("orders"));
            while (count < RECORDS) {
                var records = consumer.poll(Duration.ofSeconds(120));
                if (records.isEmpty()) {
                    throw new IOException("only " + count + " records came");
                }
                records.forEach(record -> hashes.merge(record.partition(), (long) record.value().hashCode(), (sum, next) -> 31 * sum + next));
                count += records.count();
            }
            consumer.commitSync();
        }
        System.out.println(count + " records: " + hashes);
    }

    public static void main(String[] args) throws Exception {
        String address = format();
        long start = System.nanoTime();
        Process broker = start("first.log");
        try {
            long started = System.nanoTime();
            produce(address);
            Trial.figure("starts in %.1f s, takes %d records in %.1f s", (started - start) / 1e9, RECORDS, (System.nanoTime() - started) / 1e9);
            broker.destroyForcibly().waitFor();
            broker = start("second.log");
            consume(address);
            broker.destroy();
            System.out.println("exit code after SIGTERM: " + broker.waitFor());
        } finally {
            broker.destroyForcibly();
        }
        System.out.println("the shutdown was clean: " + Files.exists(Path.of("data/.kafka_cleanshutdown")));
        for (String log : List.of("kafkaServer-gc.log.0", "kafkaServer-gc.log")) {
            System.out.println(log + " is a GC log: " + Files.readString(Path.of(log)).contains("] Heap Max Capacity: 1G"));
        }
    }
}
