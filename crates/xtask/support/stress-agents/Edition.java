/** Constants that javac copies into {@link Work}. {@link Editions} changes them. */
final class Edition {
    /** Chooses between ways to get the same result, so that bytecode and constant pools differ. */
    static final int STYLE = 0;
    /** Stands for the version in the class files. */
    static final int VERSION = 0x7e57ab1e;

    private Edition() {}
}
