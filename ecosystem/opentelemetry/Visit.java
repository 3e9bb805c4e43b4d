package trial;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;

/** Starts the {@link Shop} and buys from it. The agent must carry one trace across threads and connections. */
final class Visit {
    static int status(HttpClient client, HttpRequest.Builder request) throws Exception {
        return client.send(request.build(), HttpResponse.BodyHandlers.discarding()).statusCode();
    }

    /** The agent is told to make a span of this method. */
    static void buy(String orders) throws Exception {
        try (var client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).proxy(HttpClient.Builder.NO_PROXY).build();
             var pool = Executors.newFixedThreadPool(1)) {
            System.out.println("found: " + status(client, HttpRequest.newBuilder(URI.create(orders + "/7"))));
            System.out.println("missing: " + pool.submit(() -> status(client, HttpRequest.newBuilder(URI.create(orders + "/100")))).get());
            var order = HttpRequest.newBuilder(URI.create(orders)).header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString("{\"id\":1,\"lines\":[{\"name\":\"tea\",\"count\":3,\"cents\":250}]}")).build();
            System.out.println("placed: " + CompletableFuture.completedFuture(order)
                .thenComposeAsync(request -> client.sendAsync(request, HttpResponse.BodyHandlers.ofString())).get().body());
        }
    }

    public static void main(String[] args) throws Exception {
        try (var context = Shop.start()) {
            buy("http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + "/orders");
        }
    }
}
