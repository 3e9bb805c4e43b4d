package trial;

import java.util.ArrayList;
import java.util.List;
import jdk.incubator.vector.IntVector;

/** Forgets to drop the sessions that it has closed, until the heap is full. The way to them leads through flat values. */
final class Shop {
    static final class Session {
        final byte[] pages = new byte[50_000];
        boolean isClosed;
    }

    value record Ticket(Session session, short desk) {}

    static final class Visit {
        final Ticket[] tickets;

        Visit(Session session) {
            tickets = new Ticket[] {null, new Ticket(session, (short) 7)};
        }
    }

    static final List<Visit> HISTORY = new ArrayList<>();
    static final IntVector PRICES = IntVector.fromArray(IntVector.SPECIES_128, new int[] {2, 3, 5, 7}, 0);

    static void serve() {
        var session = new Session();
        HISTORY.add(new Visit(session));
        session.isClosed = true;
    }

    public static void main(String[] args) {
        while (true) serve();
    }
}
