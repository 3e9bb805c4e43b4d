package trial;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.microsoft.java.debug.core.adapter.ProtocolServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The editor's end of the Debug Adapter Protocol, joined to the engine by pipes. */
final class Editor {
    private final Gson json = new Gson();
    private final List<JsonObject> unread = new ArrayList<>();
    private final InputStream in;
    private final OutputStream out;
    private int sequence;

    Editor() throws IOException {
        Pipe requests = Pipe.open(), answers = Pipe.open();
        in = Channels.newInputStream(answers.source());
        out = Channels.newOutputStream(requests.sink());
        var engine = new ProtocolServer(Channels.newInputStream(requests.source()), Channels.newOutputStream(answers.sink()), Providers.all());
        Thread.ofPlatform().daemon().start(engine::run);
    }

    /** The body of the response, which must be a success. */
    JsonObject ask(String command, Map<String, ?> arguments) throws IOException {
        byte[] request = json.toJson(Map.of("seq", ++sequence, "type", "request", "command", command, "arguments", arguments)).getBytes(UTF_8);
        out.write(("Content-Length: " + request.length + "\r\n\r\n").getBytes(UTF_8));
        out.write(request);
        JsonObject response = next("command", command);
        if (!response.get("success").getAsBoolean()) {
            throw new IOException(response.toString());
        }
        return response.getAsJsonObject("body");
    }

    JsonObject await(String event) throws IOException {
        return next("event", event).getAsJsonObject("body");
    }

    private JsonObject next(String key, String value) throws IOException {
        for (int i = 0; ; i++) {
            if (i == unread.size()) {
                unread.add(read());
            }
            if (unread.get(i).has(key) && unread.get(i).get(key).getAsString().equals(value)) {
                return unread.remove(i);
            }
        }
    }

    private JsonObject read() throws IOException {
        var header = new StringBuilder();
        while (header.indexOf("\r\n\r\n") < 0) {
            header.append(Character.toString(in.read()));
        }
        String text = new String(in.readNBytes(Integer.parseInt(header.toString().replaceAll("\\D", ""))), UTF_8);
        System.err.println(text);
        return json.fromJson(text, JsonObject.class);
    }
}
