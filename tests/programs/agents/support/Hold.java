import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/**
 * Catches a thread in optimized code. The code has the loop of {@link #here}, which takes a few turns while it is made hot,
 * and then goes on until it is released. So holding it takes no branch that the compiler has not seen.
 */
final class Hold {
    static volatile long turns = 2, turn;

    final Thread thread;
    private final FutureTask<Object> task;

    private Hold(Thread.Builder kind, Callable<Object> work) {
        task = new FutureTask<>(work);
        thread = Agent.start(kind, "held", task::run);
    }

    static void here() {
        for (long i = 0; i < turns; i++) turn = i;
    }

    static void warm(Callable<Object> work) throws Exception {
        turns = 2;
        for (int i = 0; i < 30_000; i++) work.call();
    }

    /** Leaves a new thread spinning in the work. */
    static Hold spinning(Thread.Builder kind, Callable<Object> work) throws Exception {
        warm(work);
        turns = Long.MAX_VALUE;
        var hold = new Hold(kind, work);
        Agent.await("the loop", () -> turn > 100);
        return hold;
    }

    static Hold suspended(Thread.Builder kind, Callable<Object> work) throws Exception {
        Hold hold = spinning(kind, work);
        Agent.suspend(hold.thread);
        return hold;
    }

    /** Leaves a new thread suspended at a breakpoint, which is set after the work is hot, and cleared again. */
    static Hold atBreakpoint(Thread.Builder kind, Class<?> holder, String method, int line, Callable<Object> work) throws Exception {
        warm(work);
        Agent.suspendAtBreakpoints();
        Agent.breakpoint(holder, method, line, true);
        var hold = new Hold(kind, work);
        Agent.awaitState(hold.thread, "SUSPENDED");
        Agent.breakpoint(holder, method, line, false);
        return hold;
    }

    /** Lets the thread go on, and gives what the work returns or throws. */
    Object finish() throws InterruptedException {
        turns = 0;
        if (Agent.state(thread).contains("SUSPENDED")) Agent.resume(thread);
        thread.join();
        try {
            return task.get();
        } catch (ExecutionException e) {
            return e.getCause();
        }
    }
}
