package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BasketTest {
    @Test
    void theForkRunsOnTheSameVm() {
        assertEquals(System.getProperty("expected.vm"), System.getProperty("java.vm.name"));
    }

    @ParameterizedTest
    @CsvSource({"1, 250, 250", "3, 250, 750", "1000, 1, 1000"})
    void multiplies(int count, long cents, long total) {
        assertEquals(total, new Basket().add("tea", count, cents).total());
    }

    @Test
    void refusesOverflow() {
        assertThrows(ArithmeticException.class, new Basket().add("gold", 3, Long.MAX_VALUE)::total);
    }

    @Test
    @Timeout(120)
    void isSafeAmongThreads() {
        var basket = new Basket();
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 5000; i++) {
                executor.execute(() -> basket.add("tea", 1, 2));
            }
        }
        assertEquals(10_000, basket.total());
    }
}
