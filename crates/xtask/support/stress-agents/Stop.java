import com.sun.jdi.*;
import com.sun.jdi.request.StepRequest;
import java.util.List;
import java.util.Optional;

/** What the debugger does with one suspended thread. */
final class Stop {
    enum Cause {
        /** By the debugger, at any place. */
        SUSPENDED,
        /** At a breakpoint, or after a step. */
        BETWEEN_INSTRUCTIONS,
        /** At a field access, a throw or a return. */
        WITHIN_INSTRUCTION
    }

    private static final List<Integer> STEP_DEPTHS = List.of(StepRequest.STEP_INTO, StepRequest.STEP_OVER, StepRequest.STEP_OUT);

    private final Session session;
    private final ThreadReference thread;
    private Cause cause;

    Stop(Session session, ThreadReference thread, Cause cause) {
        this.session = session;
        this.thread = thread;
        this.cause = cause;
    }

    void actAndResume() throws Exception {
        for (int left = session.random.nextInt(8); left > 0; left--) {
            switch (session.random.nextInt(16)) {
                case 0, 1, 2 -> checkLocals();
                case 3, 4 -> writeLocalBack();
                case 5, 6 -> giveGift();
                case 7, 8, 9 -> step();
                case 10, 11 -> pop();
                case 12, 13 -> forceReturn();
                case 14 -> evaluate();
                default -> session.redefine();
            }
        }
        thread.resume();
    }

    private void log(String action, Object details) throws IncompatibleThreadStateException {
        session.journal.add(action, details + " in " + thread.name() + ", " + cause + " at " + (thread.frameCount() == 0 ? "its start" : placeOf(thread.frame(0))));
    }

    private static String placeOf(StackFrame frame) {
        Location place = frame.location();
        return place.declaringType().name() + "." + place.method().name() + "@" + place.codeIndex();
    }

    /** Whether the frame is in the current version of one of the pure functions. */
    private static boolean isPure(StackFrame frame) {
        Method method = frame.location().method();
        return method.declaringType().name().equals("Work") && !method.isObsolete() && !method.isSynthetic() && method.signature().startsWith("(I");
    }

    private static int seedOf(StackFrame frame) throws AbsentInformationException {
        return ((IntegerValue) frame.getValue(frame.visibleVariableByName("seed"))).value();
    }

    private List<StackFrame> pureFrames() throws IncompatibleThreadStateException {
        return thread.frames().stream().filter(Stop::isPure).toList();
    }

    /** JVMTI promises to change a virtual thread only in its top frame, and only at an event. Elsewhere a VM may refuse. */
    private boolean write(StackFrame frame, LocalVariable local, Value value) throws Exception {
        boolean isPromised = !thread.isVirtual() || cause == Cause.BETWEEN_INSTRUCTIONS && frame.equals(thread.frame(0));
        try {
            frame.setValue(local, value);
        } catch (OpaqueFrameException refused) {
            Facts.check(!isPromised, "cannot write " + local.name());
            log("refusals", refused);
            return false;
        }
        return true;
    }

    /** In a virtual thread, HotSpot shows null for an object that was never allocated, and it crashes when it pops optimized frames. */
    private boolean isVirtualOnHotSpot() {
        return session.isHotSpot && thread.isVirtual();
    }

    void checkLocals() throws Exception {
        if (isVirtualOnHotSpot()) {
            return;
        }
        log("reads of locals", "all frames");
        for (StackFrame frame : pureFrames()) {
            int seed = seedOf(frame);
            Facts.check(0 <= seed && seed < Debugger.SEEDS, "the seed is " + seed + " at " + placeOf(frame));
            for (var local : frame.getValues(frame.visibleVariables()).entrySet()) {
                String name = local.getKey().name();
                Facts.local(name, seed).ifPresent(expected -> checkLocal(name + " at " + placeOf(frame), local.getValue(), expected));
                if (name.equals("holdsBox")) {
                    Facts.check(thread.ownedMonitors().contains(frame.getValue(frame.visibleVariableByName("box"))), "the box is not locked at " + placeOf(frame));
                }
            }
        }
    }

    private void checkLocal(String name, Value value, String expected) {
        try {
            String shown = Facts.show(value);
            Facts.check(shown.equals(expected), name + " is " + shown + " instead of " + expected);
        } catch (ObjectCollectedException collected) {
            // The debugger may get a copy of a value, which nothing keeps alive.
            Facts.check(Editions.HAS_VALUES && expected.contains("{"), name + " was collected");
        }
    }

    void checkResult(Value result) throws Exception {
        StackFrame top = thread.frame(0);
        if (isPure(top)) {
            int seed = seedOf(top);
            String expected = Facts.result(top.location().method().name(), seed).map(String::valueOf).or(() -> Facts.local("span", seed)).orElseThrow();
            checkLocal("the result at " + placeOf(top), result, expected);
        }
    }

    private void writeLocalBack() throws Exception {
        List<StackFrame> frames = pureFrames();
        if (frames.isEmpty() || isVirtualOnHotSpot()) {
            return;
        }
        StackFrame frame = session.any(frames);
        LocalVariable local = session.any(frame.visibleVariables());
        log("writes of locals", local.name() + " at " + placeOf(frame));
        write(frame, local, frame.getValue(local));
    }

    private void giveGift() throws Exception {
        List<StackFrame> frames = thread.frames();
        for (int depth = 1; depth < frames.size(); depth++) {
            StackFrame frame = frames.get(depth);
            if (frame.location().method().name().equals("withGift") && isPure(frames.get(depth - 1))) {
                LocalVariable gift = frame.visibleVariableByName("gift");
                int amount = 1 + session.random.nextInt(1000);
                log("writes of locals", "a gift of " + amount);
                if (write(frame, gift, session.vm.mirrorOf(((IntegerValue) frame.getValue(gift)).value() + amount))) {
                    session.giftsGiven += amount;
                }
            }
        }
    }

    private void stepBy(int size, int depth) throws InterruptedException {
        StepRequest request = session.requests.createStepRequest(thread, size, depth);
        request.addClassFilter("Work*");
        session.await(request, thread::resume);
        cause = Cause.BETWEEN_INSTRUCTIONS;
    }

    private void step() throws Exception {
        if (thread.frameCount() == 0 || !isPure(thread.frame(0))) {
            return;
        }
        int size = session.random.nextBoolean() ? StepRequest.STEP_LINE : StepRequest.STEP_MIN, depth = session.any(STEP_DEPTHS);
        log("steps", "size " + size + ", depth " + depth);
        int framesBefore = thread.frameCount();
        boolean isExact = cause == Cause.BETWEEN_INSTRUCTIONS;
        stepBy(size, depth);
        int deeper = thread.frameCount() - framesBefore;
        Facts.check(!isExact || depth == StepRequest.STEP_INTO || deeper <= (depth == StepRequest.STEP_OUT ? -1 : 0),
            "the step ended " + deeper + " frames deeper, at " + placeOf(thread.frame(0)));
    }

    /** How many frames at the top may be left without finishing them. */
    private int framesToLeave() throws IncompatibleThreadStateException {
        boolean mayLeave = cause == Cause.BETWEEN_INSTRUCTIONS || cause == Cause.SUSPENDED && !isVirtualOnHotSpot();
        return mayLeave ? (int) thread.frames().stream().takeWhile(Stop::isPure).count() : 0;
    }

    /** A thread that was suspended just anywhere may be in the middle of a call. */
    private void tolerate(OpaqueFrameException refusal) throws IncompatibleThreadStateException {
        if (cause != Cause.SUSPENDED) {
            throw refusal;
        }
        log("refusals", refusal);
    }

    private void pop() throws Exception {
        int most = framesToLeave();
        if (most == 0 || isVirtualOnHotSpot()) {
            return;
        }
        int count = 1 + session.random.nextInt(most), framesBefore = thread.frameCount();
        log("pops", count + " frames");
        try {
            thread.popFrames(thread.frame(count - 1));
        } catch (OpaqueFrameException refusal) {
            tolerate(refusal);
            return;
        }
        Facts.check(thread.frameCount() == framesBefore - count, thread.frameCount() + " of " + framesBefore + " frames are left");
        cause = Cause.WITHIN_INSTRUCTION;
    }

    private Optional<Value> rightResult(StackFrame frame) throws Exception {
        String name = frame.location().method().name();
        if (name.equals("spanOf")) {
            return Optional.ofNullable(frame.visibleVariableByName("span")).map(frame::getValue);
        }
        return Facts.result(name, seedOf(frame)).map(number -> switch (number) {
            case Integer narrow -> session.vm.mirrorOf(narrow.intValue());
            case Long wide -> session.vm.mirrorOf(wide.longValue());
            default -> session.vm.mirrorOf(number.doubleValue());
        });
    }

    private void forceReturn() throws Exception {
        Optional<Value> result = framesToLeave() == 0 ? Optional.empty() : rightResult(thread.frame(0));
        if (result.isEmpty()) {
            return;
        }
        int framesBefore = thread.frameCount();
        log("forced returns", result.get());
        try {
            thread.forceEarlyReturn(result.get());
        } catch (OpaqueFrameException refusal) {
            tolerate(refusal);
            return;
        }
        // The return happens only once the thread runs.
        stepBy(StepRequest.STEP_MIN, StepRequest.STEP_INTO);
        Facts.check(thread.frameCount() == framesBefore - 1, "the return led to " + placeOf(thread.frame(0)));
    }

    private void evaluate() throws Exception {
        if (cause != Cause.BETWEEN_INSTRUCTIONS) {
            return;
        }
        // None of these waits for a lock or leaves the carrier.
        String name = session.any(List.of("objects", "values", "exceptions", "fraction", "captured"));
        int seed = session.random.nextInt(Debugger.SEEDS);
        log("evaluations", name + "(" + seed + ")");
        ClassType work = session.type("Work");
        Value result = work.invokeMethod(thread, work.methodsByName(name).getFirst(), List.of(session.vm.mirrorOf(seed)), ClassType.INVOKE_SINGLE_THREADED);
        checkLocal("the result", result, Facts.result(name, seed).orElseThrow().toString());
    }
}
