package till;

import java.time.DayOfWeek;
import java.time.LocalDate;

/** Takes payments. Nothing that it uses can be subclassed. */
final class Till {
    record Card(String holder, long limit) {}

    enum Region {
        HOME, ABROAD;

        int taxPercent() {
            return this == HOME ? 20 : 0;
        }
    }

    static final class Prices {
        long of(String goods) {
            return switch (goods) {
                case "tea" -> 250;
                case "cake" -> 1200;
                default -> throw new IllegalArgumentException(goods);
            };
        }

        static long rounded(long cents) {
            return cents / 5 * 5;
        }
    }

    static final class Bank {
        private final String branch;

        Bank(String branch) {
            this.branch = branch;
        }

        String charge(Card card, long cents) {
            return cents > card.limit() ? "refused" : branch + " took " + cents;
        }
    }

    private final Prices prices;

    Till(Prices prices) {
        this.prices = prices;
    }

    long total(String goods, int count, Region region) {
        return Prices.rounded(prices.of(goods) * count * (100 + region.taxPercent()) / 100);
    }

    String pay(Card card, long cents) {
        if (LocalDate.now().getDayOfWeek() == DayOfWeek.SUNDAY) {
            return "closed";
        }
        return new Bank("north").charge(card, cents);
    }
}
