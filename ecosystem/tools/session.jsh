import shop.*
var basket = new Basket().add("tea", 3, 250).add("cake", 1, 1200)
System.out.println(basket.receipt())
long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
System.out.println(fibonacci(30))
sealed interface Shape { record Circle(double radius) implements Shape {} record Square(double side) implements Shape {} }
double area(Shape shape) { return switch (shape) { case Shape.Circle(var r) -> Math.PI * r * r; case Shape.Square(var s) -> s * s; }; }
System.out.println(Stream.of(new Shape.Circle(1), new Shape.Square(2)).mapToDouble(shape -> area(shape)).sum())
long fibonacci(int n) { return -n; }
System.out.println(fibonacci(30))
try { basket.add("air", 0, 0); } catch (IllegalArgumentException e) { System.out.println(e.getMessage()); }
System.out.println("in a VM of its own, under a debugger: " + ProcessHandle.current().info().commandLine().orElseThrow().contains("jdwp"))
/exit
