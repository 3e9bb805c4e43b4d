package trial;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executors;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.*;
import org.springframework.web.server.ResponseStatusException;

/** Serves JSON on loopback to {@link Load}, which always runs on HotSpot. */
@SpringBootApplication
@RestController
public class Main {
    public record Line(String name, int count, long cents) {}

    public record Order(long id, List<Line> lines) {}

    public record Receipt(long id, long total, boolean virtual) {}

    /** Spring makes a subclass. */
    public Main() {}

    @PostMapping("/orders")
    Receipt place(@RequestBody Order order) {
        return new Receipt(order.id(), order.lines().stream().mapToLong(line -> line.count() * line.cents()).sum(), Thread.currentThread().isVirtual());
    }

    @GetMapping("/orders/{id}")
    Order find(@PathVariable("id") long id) {
        if (id % 100 == 0) {
            throw new ResponseStatusException(HttpStatus.NOT_FOUND);
        }
        return new Order(id, List.of(new Line("th\u00e9", 2, id)));
    }

    /** The live heap and the resident memory. */
    static long[] megabytes() throws Exception {
        System.gc();
        String resident = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(line -> line.startsWith("VmRSS")).findFirst().orElseThrow();
        return new long[] {Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory() >> 20, Long.parseLong(resident.replaceAll("\\D", "")) >> 10};
    }

    public static void main(String[] args) throws Exception {
        long start = System.nanoTime(), seconds = Long.getLong("ecosystem.load");
        try (var context = SpringApplication.run(Main.class, "--server.address=127.0.0.1", "--server.port=0", "--spring.threads.virtual.enabled=true",
                "--server.tomcat.max-keep-alive-requests=-1", "--server.tomcat.basedir=tomcat", "--spring.main.banner-mode=off", "--logging.level.root=error");
             var executor = Executors.newSingleThreadExecutor()) {
            Trial.figure("starts in %.1f s", (System.nanoTime() - start) / 1e9);
            var load = executor.submit(() -> Trial.run(Path.of(System.getProperty("ecosystem.hotspot"), "bin/java"), "-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UseSerialGC",
                "-cp", System.getProperty("java.class.path"), "trial.Load", context.getEnvironment().getProperty("local.server.port"), seconds));
            if (seconds == 0) {
                System.out.print(load.get());
                return;
            }
            Thread.sleep(seconds * 1000 / 5);
            long[] early = megabytes();
            System.out.print(load.get());
            long[] late = megabytes();
            Trial.figure("after a fifth and at the end: live heap %d and %d MB, resident %d and %d MB", early[0], late[0], early[1], late[1]);
            System.out.println("the heap grew: " + (late[0] > early[0] + 8));
        }
    }
}
