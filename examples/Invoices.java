import java.util.ArrayList;
import java.util.List;

/**
 * Prices the lines of many invoices. The mistake: a short list holds references, so every amount is allocated.
 *
 * <p>Run it with {@code sleipnir --explain --enable-preview examples/Invoices.java}.
 */
public final class Invoices {
    value record Money(long cents) {
        Money plus(Money other) { return new Money(cents + other.cents); }
        Money times(int quantity) { return new Money(cents * quantity); }
    }

    static Money total(int[] quantities, Money unitPrice, List<Money> lines) {
        Money total = new Money(0);
        for (int i = 0; i < quantities.length; i++) {
            Money amount = unitPrice.times(quantities[i]);
            lines.add(amount);
            total = total.plus(amount);
        }
        return total;
    }

    public static void main(String[] args) {
        int[] quantities = new int[100];
        java.util.Arrays.setAll(quantities, i -> 1 + i % 7);
        long revenue = 0;
        for (int invoice = 0; invoice < 100_000; invoice++) {
            List<Money> lines = new ArrayList<>(quantities.length);
            revenue += total(quantities, new Money(199 + invoice), lines).cents();
        }
        System.out.println("Revenue in cents: " + revenue);
    }
}
