// JEP 270: a StackOverflowError inside a lock's own code must not leave the lock half taken. The second round runs
// after a warm-up, so that the lock's methods are inlined into optimized code.
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

public class LockAtStackOverflow {
    static final int LOCKS = 200;
    static ReentrantReadWriteLock[] shared = new ReentrantReadWriteLock[LOCKS];
    static ReentrantLock[] exclusive = new ReentrantLock[LOCKS];
    static int used;

    static void take(int index) {
        if (index % 2 == 0) shared[index].readLock().lock(); else exclusive[index].lock();
    }

    /** The frames near the end of the stack each try a lock, with a little more room each time. */
    static void descend() {
        try {
            descend();
        } catch (StackOverflowError expected) {
            // Go on with the next lock.
        }
        if (used < LOCKS) take(used++);
    }

    static void round(int warmUp) throws InterruptedException {
        for (int i = 0; i < LOCKS; i++) {
            shared[i] = new ReentrantReadWriteLock();
            shared[i].readLock().lock();
            exclusive[i] = new ReentrantLock();
        }
        Thread thread = new Thread(null, () -> {
            for (int i = 0; i <= warmUp; i++) {
                take(0);
                take(1);
                shared[0].readLock().unlock();
                exclusive[1].unlock();
            }
            used = 0;
            descend();
            boolean broken = false;
            for (var lock : shared) broken |= lock.getReadLockCount() != 1 + lock.getReadHoldCount();
            for (var lock : exclusive) broken |= lock.isLocked() != lock.isHeldByCurrentThread();
            System.out.println("some lock is taken by nobody: " + broken);
        }, "deep", 256 << 10);
        thread.start();
        thread.join();
    }

    public static void main(String[] args) throws InterruptedException {
        round(0);
        round(30_000);
    }
}
