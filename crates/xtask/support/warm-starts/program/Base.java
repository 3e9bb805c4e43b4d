package library;

public class Base {
    public long size() {
        return 5;
    }
}
