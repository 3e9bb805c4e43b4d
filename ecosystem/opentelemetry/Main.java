package trial;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Runs {@link Visit} under the agent, and prints its spans as a tree, without ids, times and ports. */
final class Main {
    /** The agent only logs: it sends nothing, and asks no cloud where it runs. */
    static final String SETTINGS = """
        otel.traces.exporter=logging-otlp
        otel.metrics.exporter=none
        otel.logs.exporter=none
        otel.java.enabled.resource.providers=io.opentelemetry.instrumentation.resources.ProcessRuntimeResourceProvider
        otel.instrumentation.common.controller-telemetry.enabled=true
        otel.instrumentation.methods.include=trial.Visit[buy]
        """;
    static final String CHANGING_ATTRIBUTES = ".*\\.port|thread\\..*";

    record Span(String id, String parent, String text) {}

    static Span span(JsonNode scope, JsonNode span) {
        String attributes = span.path("attributes").valueStream().filter(each -> !each.path("key").asString().matches(CHANGING_ATTRIBUTES))
            .map(each -> each.path("key").asString() + "=" + each.path("value").iterator().next().asString().replaceAll(":\\d+/", ":PORT/"))
            .sorted().collect(Collectors.joining(", "));
        List<String> events = span.path("events").valueStream().map(event -> event.path("name").asString()).toList();
        String text = "%s (kind %s, status %s, events %s) by %s: %s".formatted(span.path("name").asString(), span.path("kind"),
            span.path("status").path("code").asInt(0), events, scope.path("name").asString(), attributes);
        return new Span(span.path("spanId").asString(), span.path("parentSpanId").asString(""), text);
    }

    static String tree(List<Span> spans, String parent) {
        return spans.stream().filter(span -> span.parent().equals(parent))
            .map(span -> span.text() + "\n" + tree(spans, span.id()).indent(2)).sorted().collect(Collectors.joining());
    }

    public static void main(String[] args) throws Exception {
        String agent = Trial.library("opentelemetry-javaagent.*\\.jar");
        String classPath = System.getProperty("java.class.path").replace(File.pathSeparator + agent, "");
        Path settings = Files.writeString(Path.of("agent.properties"), SETTINGS), log = Path.of("agent.log");
        int exit = new ProcessBuilder(Trial.HOME.resolve("bin/java").toString(), "-Xmx256m", "-javaagent:" + agent,
            "-Dotel.javaagent.configuration-file=" + settings, "-cp", classPath, "trial.Visit").inheritIO().redirectError(log.toFile()).start().waitFor();
        System.err.print(Files.readString(log));

        var spans = new ArrayList<Span>();
        for (String line : Files.readAllLines(log)) {
            if (line.contains("\"scopeSpans\"")) {
                for (JsonNode group : JsonMapper.shared().readTree(line.substring(line.indexOf('{'))).findValue("scopeSpans")) {
                    group.path("spans").forEach(span -> spans.add(span(group.path("scope"), span)));
                }
            } else if (line.matches("\\[otel.javaagent.*\\] (WARN|ERROR) .*")) {
                System.out.println(line.replaceAll("^(\\[.*?\\] )+", ""));
            }
        }
        if (exit != 0 || spans.isEmpty()) {
            throw new IllegalStateException("the server exited with " + exit + ", after " + spans.size() + " spans");
        }
        System.out.print(spans.size() + " spans\n" + tree(spans, ""));
    }
}
