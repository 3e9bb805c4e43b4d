// flags: -agentpath:./libPhases.so=one=1,two -Dgiven=original --enable-native-access=ALL-UNNAMED
/** An agent's life from Agent_OnLoad to Agent_OnUnload: environments, capabilities, properties, timers and extensions. */
public class Phases {
    static native void live();

    public static void main(String[] args) {
        System.out.println("main sees given=" + System.getProperty("given"));
        System.setProperty("given", "set by Java");
        live();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("shutdown hook")));
    }
}
