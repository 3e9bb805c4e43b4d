package trial;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;

/** Sends requests over a few connections, one at a time on each, and checks every answer. */
final class Load {
    static final int CONNECTIONS = 4;
    /** On each connection, when no time is given. */
    static final int REQUESTS = 3000;

    static String line(InputStream in) throws IOException {
        var line = new StringBuilder();
        for (int next; (next = in.read()) != '\n'; line.append((char) next)) {
            if (next < 0) {
                throw new IOException("the server closed the connection");
            }
        }
        return line.toString().strip();
    }

    /** The status, and the body. */
    static String response(InputStream in) throws IOException {
        var text = new StringBuilder(line(in).substring(9, 12)).append(' ');
        int length = -1;
        for (String header; !(header = line(in)).isEmpty(); ) {
            if (header.startsWith("Content-Length: ")) {
                length = Integer.parseInt(header.substring(16));
            }
        }
        if (length >= 0) {
            return text + new String(in.readNBytes(length), UTF_8);
        }
        do {
            length = Integer.parseInt(line(in), 16);
            text.append(new String(in.readNBytes(length), UTF_8));
            line(in);
        } while (length > 0);
        return text.toString();
    }

    /** The nanoseconds that each request took. */
    static long[] converse(int port, long seconds) throws IOException {
        var times = LongStream.builder();
        try (var socket = new Socket(InetAddress.getByName("127.0.0.1"), port)) {
            socket.setTcpNoDelay(true);
            var in = new BufferedInputStream(socket.getInputStream());
            long end = System.nanoTime() + seconds * 1_000_000_000;
            for (int id = 1; seconds == 0 ? id <= REQUESTS : System.nanoTime() < end; id++) {
                String request = "GET /orders/" + id + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
                String expected = id % 100 == 0 ? "404 " : "200 {\"id\":" + id + ",\"lines\":[{\"name\":\"th\u00e9\",\"count\":2,\"cents\":" + id + "}]}";
                if (id % 2 == 1) {
                    String body = "{\"id\":" + id + ",\"lines\":[{\"name\":\"tea\",\"count\":3,\"cents\":" + id + "},{\"name\":\"cake\",\"count\":1,\"cents\":7}]}";
                    request = "POST /orders HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: " + body.length() + "\r\n\r\n" + body;
                    expected = "200 {\"id\":" + id + ",\"total\":" + (3L * id + 7) + ",\"virtual\":true}";
                }
                long start = System.nanoTime();
                socket.getOutputStream().write(request.getBytes(UTF_8));
                String response = response(in);
                times.add(System.nanoTime() - start);
                if (!response.startsWith(expected)) {
                    throw new IOException("expected " + expected + ", but got " + response);
                }
            }
        }
        return times.build().toArray();
    }

    public static void main(String[] args) throws Exception {
        Callable<long[]> client = () -> converse(Integer.parseInt(args[0]), Long.parseLong(args[1]));
        var all = LongStream.builder();
        long start = System.nanoTime();
        try (var executor = Executors.newFixedThreadPool(CONNECTIONS)) {
            for (Future<long[]> times : executor.invokeAll(Collections.nCopies(CONNECTIONS, client))) {
                LongStream.of(times.get()).forEach(all);
            }
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        long[] times = all.build().sorted().toArray();
        System.out.println("every answer was right");
        Trial.figure("%.0f requests a second for %.0f s, p99 %.1f ms", times.length / seconds, seconds, times[(int) (times.length * 0.99)] / 1e6);
    }
}
