import com.sun.jdi.ArrayReference;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.StringReference;
import com.sun.jdi.Value;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Collectors;

/** What the locals and the results of {@link Work} must be, given the seed. */
final class Facts {
    private Facts() {}

    /** How {@link #show} must show the local with this name. */
    static Optional<String> local(String name, int seed) {
        String span = "{" + seed + ", " + (seed + 10L) + "}";
        return Optional.ofNullable(switch (name) {
            case "holdsBox" -> String.valueOf(seed);
            case "wide" -> String.valueOf(seed * 0x1_0000_0001L);
            case "half" -> String.valueOf(seed / 2.0);
            case "quarter" -> String.valueOf(seed / 4f);
            case "text" -> "seed " + seed;
            case "pair" -> "[" + seed + ", " + -seed + "]";
            case "span" -> span;
            case "route" -> "{" + span + ", " + seed / 2.0 + "}";
            case "box" -> "{" + (seed + 1) + ", " + 3L * seed + ", " + span + "}";
            default -> null;
        });
    }

    static String show(Value value) {
        return switch (value) {
            case null -> "null";
            case StringReference string -> string.value();
            case ArrayReference array -> array.getValues().stream().map(Facts::show).toList().toString();
            case ObjectReference object -> object.referenceType().fields().stream().filter(field -> !field.isStatic())
                .map(field -> show(object.getValue(field))).collect(Collectors.joining(", ", "{", "}"));
            default -> value.toString();
        };
    }

    /** The number that the method returns. Nothing if it throws, or returns something else. */
    static Optional<Number> result(String name, int seed) throws IllegalAccessException {
        var method = Arrays.stream(Work.class.getDeclaredMethods()).filter(each -> each.getName().equals(name)).findFirst().orElseThrow();
        Object[] all = {seed, new Work.Box(seed), Work.spanOf(seed), seed * 0x1_0000_0001L, seed / 2.0};
        try {
            return method.invoke(null, Arrays.copyOf(all, method.getParameterCount())) instanceof Number number ? Optional.of(number) : Optional.empty();
        } catch (InvocationTargetException refused) {
            return Optional.empty();
        }
    }

    static void check(boolean isTrue, String complaint) {
        if (!isTrue) {
            throw new AssertionError(complaint);
        }
    }
}
