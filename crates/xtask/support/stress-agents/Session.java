import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Random;

/** The connection to the debuggee, and what the debugger has done to it so far. */
final class Session {
    private static final List<String> UNVERSIONED = List.of("Worker", "Work$Box", "Work$Span", "Work$Route", "Work$Adder", "Work$Refusal");

    final VirtualMachine vm;
    final EventRequestManager requests;
    final Random random;
    final Journal journal;
    final List<ThreadReference> threads = new ArrayList<>();
    final boolean isHotSpot;
    long giftsGiven;
    private int version;

    /** Lets the debuggee run until its workers have started. */
    Session(VirtualMachine vm, Random random, Journal journal) throws InterruptedException {
        this.vm = vm;
        this.requests = vm.eventRequestManager();
        this.random = random;
        this.journal = journal;
        this.isHotSpot = !vm.name().startsWith("Sleipnir");
        EventSet start = vm.eventQueue().remove();
        ClassPrepareRequest prepared = requests.createClassPrepareRequest();
        prepared.addClassFilter("Debuggee");
        ThreadReference main = ((ClassPrepareEvent) await(prepared, start::resume)).thread();
        await(requests.createBreakpointRequest(type("Debuggee").methodsByName("ready").getFirst().location()), main::resume);
        var array = (ArrayReference) type("Debuggee").getValue(type("Debuggee").fieldByName("THREADS"));
        array.getValues().forEach(thread -> threads.add((ThreadReference) thread));
        main.resume();
    }

    ClassType type(String name) {
        return (ClassType) vm.classesByName(name).getFirst();
    }

    <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /**
     * Waits for the request's one event, which leaves its thread suspended. An event that never comes counts as a hang.
     * JDI drops an event that overtakes the reply to its request, so the threads that could cause one must wait for {@code resume}.
     */
    Event await(EventRequest request, Runnable resume) throws InterruptedException {
        request.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
        request.addCountFilter(1);
        request.enable();
        resume.run();
        EventSet events = vm.eventQueue().remove();
        Facts.check(events.size() == 1 && events.eventIterator().next().request() == request, "expected " + request + ", but got " + events);
        requests.deleteEventRequest(request);
        return events.eventIterator().next();
    }

    void redefine() throws IOException, InvalidTypeException, ClassNotLoadedException {
        int style = random.nextInt(Editions.STYLES);
        var names = new ArrayList<>(Editions.VERSIONED);
        UNVERSIONED.stream().filter(_ -> random.nextInt(4) == 0).forEach(names::add);
        journal.add("redefinitions", names + " in style " + style + " as version " + ++version);
        var classFiles = new HashMap<ReferenceType, byte[]>();
        for (String name : names) {
            classFiles.put(type(name), Editions.classFile(name, style, version));
        }
        vm.redefineClasses(classFiles);
        set("installedVersion", vm.mirrorOf(version));
    }

    void finish() throws InvalidTypeException, ClassNotLoadedException {
        journal.note("finishing");
        set("giftsGiven", vm.mirrorOf(giftsGiven));
        try {
            set("isOver", vm.mirrorOf(true));
        } catch (VMDisconnectedException endedBeforeItAnswered) {
            journal.note("disconnected");
        }
    }

    private void set(String field, Value value) throws InvalidTypeException, ClassNotLoadedException {
        type("Debuggee").setValue(type("Debuggee").fieldByName(field), value);
    }
}
