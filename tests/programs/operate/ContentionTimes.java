// modes: default
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.locks.LockSupport;

/** The times for which a thread is blocked and waits count from when they are switched on, and also before they end. */
public class ContentionTimes {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final Object LOCK = new Object();
    static volatile boolean isDone;

    static void show(String when, Thread thread) {
        ThreadInfo info = THREADS.getThreadInfo(thread.threadId());
        System.out.println(when + ": blocked " + roughly(info.getBlockedTime()) + ", waited " + roughly(info.getWaitedTime()));
    }

    static String roughly(long milliseconds) {
        return milliseconds < 0 ? "unknown" : milliseconds >= 290 ? "long" : "briefly";
    }

    static void stayIn(Thread.State state, Thread thread) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
        Thread.sleep(300);
    }

    public static void main(String[] args) throws Exception {
        System.out.println(THREADS.isThreadContentionMonitoringSupported() + " " + THREADS.isThreadContentionMonitoringEnabled());
        show("off", Thread.currentThread());
        THREADS.setThreadContentionMonitoringEnabled(true);
        Thread worker = new Thread(() -> {
            synchronized (LOCK) { isDone = false; }
            while (!isDone) LockSupport.park();
        });
        synchronized (LOCK) {
            worker.start();
            stayIn(Thread.State.BLOCKED, worker);
            show("at the monitor", worker);
        }
        stayIn(Thread.State.WAITING, worker);
        show("parked", worker);
        System.out.println("sleeping is waiting: " + roughly(THREADS.getThreadInfo(Thread.currentThread().threadId()).getWaitedTime()));
        THREADS.setThreadContentionMonitoringEnabled(false);
        show("off again", worker);
        isDone = true;
        LockSupport.unpark(worker);
        worker.join();
        THREADS.setThreadContentionMonitoringEnabled(true);
        show("on again", Thread.currentThread());
    }
}
