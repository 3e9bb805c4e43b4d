import java.time.Duration;

/** With preview features, Duration is a value class. Only a compiler that has them too can know that. */
public class OldClassFile {
    static OldClassFile kept = new OldClassFile();
    Duration elapsed = Duration.ZERO;

    // advice: Compile it again, with --enable-preview
    public static void main(String[] args) {
        for (int i = 0; i < 1_000_000; i++) kept.elapsed = Duration.ofSeconds(i + 1);
    }
}
