package till;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.mockito.Mockito.*;

import java.io.File;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.mockito.MockedStatic;
import till.Till.*;

class TillTest {
    private static final LocalDate SUNDAY = LocalDate.of(2024, 3, 3), MONDAY = SUNDAY.plusDays(1);
    private final Till till = new Till(new Prices());

    private static MockedStatic<LocalDate> today(LocalDate day) {
        MockedStatic<LocalDate> dates = mockStatic(LocalDate.class, CALLS_REAL_METHODS);
        dates.when(LocalDate::now).thenReturn(day);
        return dates;
    }

    private long manyTotals(int rounds) {
        long sum = 0;
        for (int i = 0; i < rounds; i++) {
            sum += till.total("tea", 1, Region.HOME);
        }
        return sum;
    }

    @Test
    void theForkRunsOnTheSameVm() {
        assertEquals(System.getProperty("expected.vm"), System.getProperty("java.vm.name"));
    }

    @Test
    void mocksAFinalClass() {
        Prices prices = mock();
        when(prices.of("gold")).thenReturn(1000L).thenThrow(new IllegalStateException());
        assertEquals(2400, new Till(prices).total("gold", 2, Region.HOME));
        assertThrows(IllegalStateException.class, () -> prices.of("gold"));
        verify(prices, times(2)).of(anyString());
    }

    @Test
    void mocksAnEnumAndARecord() {
        Region region = mock();
        Card card = mock();
        when(region.taxPercent()).thenReturn(100);
        when(card.limit()).thenReturn(499L);
        assertEquals("refused", new Bank("south").charge(card, till.total("tea", 1, region)));
    }

    @Test
    void mocksAStaticMethodThatHotCodeHasInlined() {
        assertEquals(300L * 300_000, manyTotals(300_000));
        try (var prices = mockStatic(Prices.class)) {
            prices.when(() -> Prices.rounded(anyLong())).thenReturn(7L);
            assertEquals(70, manyTotals(10));
        }
        assertEquals(3000, manyTotals(10));
    }

    @Test
    void mocksStaticMethodsOfTheJdk() {
        try (var dates = today(SUNDAY)) {
            assertEquals("closed", till.pay(new Card("Ada", 10), 5));
            dates.verify(LocalDate::now, atLeastOnce());
        }
        var fixed = new UUID(1, 2);
        try (var ids = mockStatic(UUID.class)) {
            ids.when(UUID::randomUUID).thenReturn(fixed);
            assertEquals(fixed, UUID.randomUUID());
        }
        assertEquals(4, UUID.randomUUID().version());
    }

    @Test
    void mocksAConstructor() {
        var card = new Card("Ada", 10);
        var arguments = new ArrayList<Object>();
        try (var _ = today(MONDAY)) {
            try (var banks = mockConstruction(Bank.class, (bank, call) -> {
                arguments.addAll(call.arguments());
                when(bank.charge(card, 5)).thenReturn("free");
            })) {
                assertEquals("free", till.pay(card, 5));
                assertEquals(1, banks.constructed().size());
            }
            assertEquals("north took 5", till.pay(card, 5));
        }
        assertEquals(List.of("north"), arguments);
    }

    @Test
    void mocksAndSpiesOnClassesOfTheJdk() {
        File file = mock();
        when(file.length()).thenReturn(42L);
        assertEquals(42, file.length());

        List<String> list = spy(new ArrayList<>(List.of("tea")));
        list.add("cake");
        doReturn("air").when(list).get(0);
        assertEquals("air cake", list.get(0) + " " + list.get(1));
        verify(list).add("cake");
    }
}
