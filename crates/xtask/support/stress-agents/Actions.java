import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.util.List;

/** What the debugger does while all threads run. Most of it stops one, and goes on with {@link Stop}. */
final class Actions {
    /** Fields that each round both reads and writes. */
    private static final List<String> WATCHED = List.of("Work$Box.width", "Work$Box.area", "Work$Box.span", "Work$Span.to", "Worker.gifts", "Worker.allRounds");

    private final Session session;
    private final EventRequestManager requests;

    Actions(Session session) {
        this.session = session;
        this.requests = session.requests;
    }

    void doOne() throws Exception {
        switch (session.random.nextInt(16)) {
            case 0, 1, 2 -> breakpoint();
            case 3, 4, 5, 6 -> suspendOne();
            case 7 -> suspendAll();
            case 8 -> session.redefine();
            case 9 -> watch();
            case 10 -> exception();
            case 11 -> methodExit();
            case 12 -> passingBreakpoint();
            default -> letCodeGetHot();
        }
    }

    private void letCodeGetHot() throws InterruptedException {
        Thread.sleep(session.random.nextInt(session.random.nextInt(8) == 0 ? 600 : 60));
    }

    /** Only the first place of a line is sure to be reached: others lie in handlers. */
    private Location anyLine() throws AbsentInformationException {
        Method method = session.any(session.type("Work").methods().stream().filter(each -> each.isStatic() && !each.isStaticInitializer()).toList());
        List<Location> lines = method.allLineLocations();
        int line = session.any(lines).lineNumber();
        return lines.stream().filter(each -> each.lineNumber() == line).findFirst().orElseThrow();
    }

    private Event awaitIn(ThreadReference thread, EventRequest request) throws InterruptedException {
        thread.suspend();
        return session.await(request, thread::resume);
    }

    private Event awaitInAnyThread(EventRequest request) throws InterruptedException {
        session.vm.suspend();
        return session.await(request, session.vm::resume);
    }

    private void breakpoint() throws Exception {
        Location place = anyLine();
        BreakpointRequest request = requests.createBreakpointRequest(place);
        ThreadReference thread = session.any(session.threads);
        request.addThreadFilter(thread);
        session.journal.add("breakpoints", place + " for " + thread.name());
        awaitIn(thread, request);
        Facts.check(thread.frame(0).location().equals(place), "stopped at " + thread.frame(0).location());
        new Stop(session, thread, Stop.Cause.BETWEEN_INSTRUCTIONS).actAndResume();
    }

    /** A breakpoint that all threads run through, and that goes away while they do. */
    private void passingBreakpoint() throws Exception {
        BreakpointRequest request = requests.createBreakpointRequest(anyLine());
        request.addCountFilter(Integer.MAX_VALUE);
        session.journal.add("passing breakpoints", request.location());
        request.enable();
        doOne();
        requests.deleteEventRequest(request);
    }

    private void suspendOne() throws Exception {
        ThreadReference thread = session.any(session.threads);
        session.journal.add("suspensions", thread.name());
        thread.suspend();
        new Stop(session, thread, Stop.Cause.SUSPENDED).actAndResume();
    }

    private void suspendAll() throws Exception {
        session.journal.add("suspensions", "all");
        session.vm.suspend();
        for (ThreadReference thread : session.threads) {
            new Stop(session, thread, Stop.Cause.SUSPENDED).checkLocals();
        }
        if (session.random.nextBoolean()) {
            session.redefine();
        }
        session.vm.resume();
    }

    private void watch() throws Exception {
        String[] name = session.any(WATCHED).split("\\.");
        Field field = session.type(name[0]).fieldByName(name[1]);
        boolean isRead = field.isFinal() || session.random.nextBoolean();
        session.journal.add("watches", (isRead ? "reading " : "writing ") + field);
        var event = (WatchpointEvent) awaitInAnyThread(isRead ? requests.createAccessWatchpointRequest(field) : requests.createModificationWatchpointRequest(field));
        Facts.check(event.field().name().equals(field.name()), "the event is for " + event.field());
        new Stop(session, event.thread(), Stop.Cause.WITHIN_INSTRUCTION).actAndResume();
    }

    private void exception() throws Exception {
        session.journal.add("exceptions", "Refusal");
        var event = (ExceptionEvent) awaitInAnyThread(requests.createExceptionRequest(session.type("Work$Refusal"), true, true));
        Location handler = event.catchLocation();
        Facts.check(handler != null && (handler.method().isObsolete() || handler.method().name().equals("exceptions")), "it is caught at " + handler);
        new Stop(session, event.thread(), Stop.Cause.WITHIN_INSTRUCTION).actAndResume();
    }

    private void methodExit() throws Exception {
        ThreadReference thread = session.any(session.threads);
        MethodExitRequest request = requests.createMethodExitRequest();
        request.addThreadFilter(thread);
        request.addClassFilter("Work");
        session.journal.add("method exits", thread.name());
        Value result = ((MethodExitEvent) awaitIn(thread, request)).returnValue();
        var stop = new Stop(session, thread, Stop.Cause.WITHIN_INSTRUCTION);
        stop.checkResult(result);
        stop.actAndResume();
    }
}
