package trial;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Debugs the {@code jdb} item's program as VS Code would, and prints what the editor would show. Both run on this VM. */
final class Main {
    private final Editor editor = new Editor();
    private long thread;

    private Main() throws IOException {}

    static List<JsonObject> list(JsonObject body, String name) {
        var elements = new ArrayList<JsonObject>();
        body.getAsJsonArray(name).forEach(element -> elements.add(element.getAsJsonObject()));
        return elements;
    }

    /** Without the numbers that the debugger gives to objects, and the VM to hidden classes. */
    static String text(JsonElement element) {
        return element.getAsString().replaceAll("@\\d+|[/.]0x\\p{XDigit}+| \\(id=\\d+\\)", "");
    }

    void breakAt(String... names) throws IOException {
        var lines = new ArrayList<Map<String, Integer>>();
        for (String name : names) {
            lines.add(Map.of("line", Debuggee.line(name)));
        }
        editor.ask("setBreakpoints", Map.of("source", Map.of("path", Debuggee.SOURCE.toString()), "breakpoints", lines));
    }

    List<JsonObject> frames() throws IOException {
        return list(editor.ask("stackTrace", Map.of("threadId", thread)), "stackFrames");
    }

    void runUntilStopped(String command, Map<String, ?> arguments) throws IOException {
        editor.ask(command, arguments);
        JsonObject stop = editor.await("stopped");
        thread = stop.get("threadId").getAsLong();
        System.out.println(command + " stops for " + text(stop.get("reason")) + " at "
            + frames().stream().map(frame -> text(frame.get("name")) + ":" + frame.get("line")).toList());
    }

    void go(String command) throws IOException {
        runUntilStopped(command, Map.of("threadId", thread));
    }

    JsonElement locals(int depth) throws IOException {
        return list(editor.ask("scopes", Map.of("frameId", frames().get(depth).get("id"))), "scopes").getFirst().get("variablesReference");
    }

    List<JsonObject> variables(JsonElement container) throws IOException {
        return list(editor.ask("variables", Map.of("variablesReference", container)), "variables");
    }

    JsonElement open(JsonElement container, String name) throws IOException {
        return variables(container).stream().filter(each -> text(each.get("name")).equals(name)).findFirst().orElseThrow().get("variablesReference");
    }

    void show(JsonElement container) throws IOException {
        variables(container).forEach(each -> System.out.println("  " + text(each.get("name")) + " = " + text(each.get("value"))));
    }

    void set(JsonElement container, String name, String value) throws IOException {
        editor.ask("setVariable", Map.of("variablesReference", container, "name", name, "value", value));
    }

    void changeHotFrames() throws IOException {
        breakAt("discount");
        go("continue");
        show(locals(1));
        show(open(locals(1), "tally"));
        set(open(locals(1), "tally"), "cents", "2000");
        set(locals(0), "cents", "3000");
        breakAt();
        go("stepOut");
        go("next");
        show(locals(0));
    }

    void stopAtException() throws IOException {
        editor.ask("setExceptionBreakpoints", Map.of("filters", List.of("caught")));
        do {
            editor.ask("continue", Map.of("threadId", thread));
            thread = editor.await("stopped").get("threadId").getAsLong();
            // The library throws and catches some of its own, and which ones depends on what the VM has loaded before.
        } while (frames().stream().noneMatch(frame -> text(frame.get("name")).startsWith("Orders.parse")));
        System.out.println("thrown: " + text(editor.ask("exceptionInfo", Map.of("threadId", thread)).get("description")));
        editor.ask("setExceptionBreakpoints", Map.of("filters", List.of()));
    }

    void swapAndRestart() throws IOException {
        breakAt("locked");
        go("continue");
        show(locals(0));
        breakAt();
        System.out.println("swapped: " + editor.ask("redefineClasses", Map.of()).get("changedClasses"));
        runUntilStopped("restartFrame", Map.of("frameId", frames().getFirst().get("id")));
        breakAt("locked");
        go("continue");
        show(locals(0));
    }

    void debugVirtualThread() throws IOException {
        breakAt("deliver");
        go("continue");
        show(locals(0));
        show(open(locals(0), "parcels"));
        go("next");
        go("stepIn");
    }

    public static void main(String[] args) throws Exception {
        // This version of the engine knows only the threads that the VM lists.
        try (var debuggee = new Debuggee(",includevirtualthreads=y")) {
            var main = new Main();
            main.editor.ask("initialize", Map.of("adapterID", "java", "linesStartAt1", true, "pathFormat", "path"));
            main.editor.ask("attach", Map.of("hostName", "127.0.0.1", "port", debuggee.port, "timeout", 60_000));
            main.editor.await("initialized");
            main.breakAt("hot");
            main.runUntilStopped("configurationDone", Map.of());
            main.changeHotFrames();
            main.stopAtException();
            main.swapAndRestart();
            main.debugVirtualThread();
            main.editor.ask("disconnect", Map.of("terminateDebuggee", false));
            debuggee.printOutcome();
        }
        // The engine leaves threads behind.
        System.exit(0);
    }
}
