package library;

public class Base {
    protected long size() {
        return 5;
    }
}
