package trial;

import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.*;
import org.springframework.web.server.ResponseStatusException;

/** Serves JSON on loopback. */
@SpringBootApplication
@RestController
public class Shop {
    public record Line(String name, int count, long cents) {}

    public record Order(long id, List<Line> lines) {}

    public record Receipt(long id, long total, boolean virtual) {}

    /** Spring makes a subclass. */
    public Shop() {}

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

    static ConfigurableApplicationContext start() {
        return SpringApplication.run(Shop.class, "--server.address=127.0.0.1", "--server.port=0", "--spring.threads.virtual.enabled=true",
            "--server.tomcat.max-keep-alive-requests=-1", "--server.tomcat.basedir=tomcat", "--spring.main.banner-mode=off", "--logging.level.root=error");
    }
}
