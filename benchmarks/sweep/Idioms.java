// Short streams, comparators, wrappers and keys, in a program that has so many of them that the library's profiles say nothing.
import static java.util.stream.Collectors.*;

import java.util.*;
import java.util.stream.*;

public final class Idioms {
    private enum Team { RED, GREEN, BLUE, GOLD }
    private record Person(String name, int age, double pay, Team team) {}
    private value record Cell(int x, int y) {
        Cell plus(Cell other) { return new Cell(x + other.x, y + other.y); }
    }
    private value record Pair<A, B>(A first, B second) {}

    private static final int SIZE = 1000;
    private static final int[] INTS = new Random(1).ints(SIZE, 0, SIZE).toArray();
    private static final List<Integer> NUMBERS = Arrays.stream(INTS).boxed().collect(toList());
    private static final List<Person> PEOPLE = NUMBERS.stream().map(n -> new Person("n" + n, n % 70, n / 7.0, Team.values()[n % 4])).collect(toList());
    private static final List<Cell> CELLS = NUMBERS.stream().map(n -> new Cell(n % 32, n / 32)).collect(toList()), SHUFFLED = new ArrayList<>(CELLS);
    private static final Map<String, Integer> BY_NAME = IntStream.range(0, SIZE).boxed().collect(toMap(n -> "n" + n, n -> n));
    private static final Map<Pair<Integer, Integer>, Integer> BY_PAIR = IntStream.range(0, SIZE).boxed().collect(toMap(n -> new Pair<>(n, n + 1), n -> n));
    private static List<Integer> view = Collections.unmodifiableList(NUMBERS);
    private static Comparator<Person> order = Comparator.comparing(Person::team).thenComparing(Person::age).thenComparing(Person::pay, Comparator.reverseOrder());
    private static Object kept;

    private static long keep(Object result) {
        kept = result;
        return 1;
    }

    public static long comparators() { long s = 0; for (int i = 1; i < SIZE; i++) s += order.compare(PEOPLE.get(i), PEOPLE.get(i - 1)); return s; }
    public static long countByTeam() { return PEOPLE.stream().collect(groupingBy(Person::team, counting())).get(Team.RED); }
    public static long filterToList() { return keep(CELLS.stream().filter(cell -> cell.x > 0).collect(toList())); }
    public static long flatMap() { return IntStream.range(0, 100).boxed().flatMap(x -> IntStream.range(0, 10).mapToObj(y -> new Cell(x, y))).mapToInt(cell -> cell.x * cell.y).sum(); }
    public static long hashOfFields() { long s = 0; for (Person person : PEOPLE) s += Objects.hash(person.age, person.name, person.pay); return s; }
    public static long joinedKeys() { long s = 0; for (int n : INTS) s += BY_NAME.get("n" + n); return s; }
    public static long mapToList() { return keep(CELLS.stream().map(cell -> cell.plus(cell)).toList()); }
    public static long oldest() { return PEOPLE.stream().max(Comparator.comparing(Person::age).thenComparing(Person::pay)).get().age; }
    public static long pairKeys() { long s = 0; for (int n : INTS) s += BY_PAIR.get(new Pair<>(n, n + 1)); return s; }
    public static long partition() { return PEOPLE.stream().collect(partitioningBy(person -> person.age > 1)).get(true).size(); }
    public static long reduce() { return CELLS.stream().reduce(new Cell(0, 0), Cell::plus).x; }
    public static long summary() { return PEOPLE.stream().collect(summarizingInt(Person::age)).getSum(); }
    public static long swaps() { for (int i = 0; i < SIZE; i++) Collections.swap(SHUFFLED, i, INTS[i]); return 1; }
    public static long takeWhile() { return NUMBERS.stream().takeWhile(n -> n >= 0).mapToLong(n -> n).sum(); }
    public static long tinyRanges() { long s = 0; for (int n : INTS) s += IntStream.range(0, 4).map(i -> i * n).sum(); return s; }
    public static long wrappedList() { long s = 0; for (int n : view) s += n; return s; }
}
