// The public lookup reaches public members of classes that its own class, Object, cannot read, and nothing else.
import java.lang.invoke.*;

public class PublicLookup {
    public static int count = 7;
    public PublicLookup() {}
    public String greet() { return "hello"; }
    void hidden() {}
    static class Inner { public Inner() {} }

    public static void main(String[] args) throws Throwable {
        var lookup = MethodHandles.publicLookup();
        Object made = lookup.findConstructor(PublicLookup.class, MethodType.methodType(void.class)).invoke();
        System.out.println(lookup.findVirtual(PublicLookup.class, "greet", MethodType.methodType(String.class)).invoke(made));
        System.out.println(lookup.findStaticVarHandle(PublicLookup.class, "count", int.class).get());
        try { lookup.findVirtual(PublicLookup.class, "hidden", MethodType.methodType(void.class)); } catch (IllegalAccessException e) { System.out.println("no package method"); }
        try { lookup.findConstructor(Inner.class, MethodType.methodType(void.class)); } catch (IllegalAccessException e) { System.out.println("no package class"); }
    }
}
