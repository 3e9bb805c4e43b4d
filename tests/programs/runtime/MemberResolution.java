import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** Method handles on inherited and inaccessible members, and the conversions of reflect.Array. */
public class MemberResolution {
    interface Body { Object run() throws Throwable; }
    interface Shape {
        double area(long scale, float bias);
        default String name() { return "shape from " + new Throwable().getStackTrace()[1].getClassName(); }
        private String secret() { return "secret"; }
        static String origin() { return "origin"; }
    }
    abstract static class Base implements Shape {}
    static class Square extends Base { public double area(long scale, float bias) { return scale + bias; } }
    static final class Circle extends Base {
        public double area(long scale, float bias) { return 3 * scale + bias; }
        public String name() { return "circle"; }
    }

    static void show(String label, Body body) {
        try {
            System.out.println(label + ": " + body.run());
        } catch (Throwable e) {
            System.out.println(label + ": " + e.getClass().getSimpleName());
        }
    }

    public static void main(String[] args) throws Throwable {
        var lookup = MethodHandles.lookup();
        var text = methodType(String.class);
        MethodHandle area = lookup.findVirtual(Base.class, "area", methodType(double.class, long.class, float.class));
        MethodHandle name = lookup.findVirtual(Base.class, "name", text);
        for (Base shape : new Base[] {new Square(), new Circle(), null}) {
            show("inherited abstract", () -> (double) area.invokeExact(shape, 5L, 0.5f));
            show("inherited default", () -> (String) name.invokeExact(shape));
        }
        show("revealed", () -> lookup.revealDirect(name));
        show("bound", () -> lookup.bind(new Square(), "name", text).invoke());
        show("private in interface", () -> lookup.findVirtual(Shape.class, "secret", text).invoke(new Square()));
        show("static in interface", () -> lookup.findStatic(Shape.class, "origin", text).invoke());
        show("static through class", () -> lookup.findStatic(Base.class, "origin", text));
        show("virtual as static", () -> lookup.findStatic(Shape.class, "name", text));
        show("unreflected", () -> lookup.unreflect(Shape.class.getMethod("name")).invoke(new Circle()));
        show("inherited constructor", () -> lookup.findConstructor(Shape.class, methodType(void.class)));
        show("initializer", () -> lookup.findStatic(Thread.class, "<clinit>", methodType(void.class)));
        show("public lookup", () -> MethodHandles.publicLookup().findVirtual(List.class, "size", methodType(int.class)).invoke(List.of(1)));
        show("public lookup of private", () -> MethodHandles.publicLookup().findVirtual(ArrayList.class, "grow", methodType(Object[].class)));
        show("static field as instance", () -> lookup.findGetter(Integer.class, "MAX_VALUE", int.class));
        show("invoker", () -> lookup.findVirtual(MethodHandle.class, "invoke", methodType(Object.class, Object.class)).invoke(name, new Circle()));
        show("reflected invoker", () -> MethodHandle.class.getMethod("invokeExact", Object[].class).invoke(name, (Object) new Object[0]));
        show("caller sensitive", () -> lookup.findStatic(MethodHandles.class, "lookup", methodType(MethodHandles.Lookup.class)).invoke());
        show("caller through reflection", () -> MethodHandles.class.getMethod("lookup").invoke(null));
        ToDoubleFunction<Base> viaReference = shape -> shape.area(1, 1);
        show("lambda", () -> viaReference.applyAsDouble(new Square()));

        Object[] arrays = {new boolean[1], new byte[1], new char[1], new short[1], new int[1], new long[1], new float[1], new double[1], new Number[1], "text"};
        Object[] values = {true, (byte) -2, 'A', (short) -300, 1 << 20, 1L << 40, 0.5f, 0.25, "text", null};
        for (Object array : arrays) {
            var results = new ArrayList<Object>();
            for (Object value : values) {
                try {
                    Array.set(array, 0, value);
                    results.add(Array.get(array, 0));
                } catch (IllegalArgumentException e) {
                    results.add("-");
                }
            }
            System.out.println(array.getClass().getSimpleName() + " " + results);
            show("  as long", () -> { Array.setByte(array, 0, (byte) -7); return Array.getLong(array, 0); });
            show("  as double", () -> { Array.setFloat(array, 0, 1.5f); return Array.getDouble(array, 0); });
        }
    }
}
