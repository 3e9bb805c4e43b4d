// modes: default
import static java.util.concurrent.TimeUnit.SECONDS;

import com.sun.management.GarbageCollectionNotificationInfo;
import java.lang.management.*;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

/** Notifications of collections, and of a pool that crosses its thresholds. */
public class GcNotifications {
    static final int MEGABYTE = 1 << 20;
    static final List<byte[]> HOARD = new ArrayList<>();

    static void hoard(int megabytes) {
        for (int i = 0; i < megabytes * 16; i++) HOARD.add(new byte[MEGABYTE / 16]);
    }

    static long used(Map<String, MemoryUsage> pools) {
        return pools.values().stream().mapToLong(MemoryUsage::getUsed).sum();
    }

    static void collections() throws Exception {
        var freed = new CompletableFuture<GarbageCollectionNotificationInfo>();
        var collectors = ManagementFactory.getGarbageCollectorMXBeans();
        for (var collector : collectors) {
            ((NotificationEmitter) collector).addNotificationListener((notification, _) -> {
                var info = GarbageCollectionNotificationInfo.from((CompositeData) notification.getUserData());
                long fall = used(info.getGcInfo().getMemoryUsageBeforeGc()) - used(info.getGcInfo().getMemoryUsageAfterGc());
                if (fall > 20 * MEGABYTE) freed.complete(info);
            }, n -> n.getType().equals(GarbageCollectionNotificationInfo.GARBAGE_COLLECTION_NOTIFICATION), null);
        }
        HOARD.clear();
        System.gc();
        var info = freed.get(10, SECONDS);
        System.out.println("told that the hoard was freed, cause " + info.getGcCause());
        System.out.println("by a known collector, which counted it: " + collectors.stream()
                .anyMatch(c -> c.getName().equals(info.getGcName()) && c.getCollectionCount() >= info.getGcInfo().getId()));
        System.out.println("it ended after it began: " + (info.getGcInfo().getEndTime() >= info.getGcInfo().getStartTime()));
    }

    static void thresholds() throws Exception {
        var usage = new CompletableFuture<MemoryNotificationInfo>();
        var afterCollection = new CompletableFuture<MemoryNotificationInfo>();
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean()).addNotificationListener((notification, _) -> {
            var future = notification.getType().equals(MemoryNotificationInfo.MEMORY_THRESHOLD_EXCEEDED) ? usage : afterCollection;
            future.complete(MemoryNotificationInfo.from((CompositeData) notification.getUserData()));
        }, null, null);
        // The usual way to find the pool of long-lived objects.
        MemoryPoolMXBean pool = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(p -> p.getType() == MemoryType.HEAP && p.isUsageThresholdSupported()).findFirst().orElseThrow();
        System.gc();
        long threshold = pool.getUsage().getUsed() + 16 * MEGABYTE;
        pool.setUsageThreshold(threshold);
        pool.setCollectionUsageThreshold(threshold);
        System.out.println("exceeded at first: " + pool.isUsageThresholdExceeded());
        hoard(40);
        for (int i = 0; i < 20 && !(usage.isDone() && afterCollection.isDone()); i++) {
            System.gc();
            Thread.sleep(50);
        }
        for (var future : List.of(usage, afterCollection)) {
            var info = future.get(10, SECONDS);
            System.out.println((future == usage ? "usage" : "usage after a collection") + " crossed the threshold: "
                    + (info.getPoolName().equals(pool.getName()) && info.getUsage().getUsed() >= threshold && info.getCount() >= 1));
        }
        System.out.println("exceeded with the hoard: " + pool.isUsageThresholdExceeded() + " " + pool.isCollectionUsageThresholdExceeded());
    }

    /** No collection is needed for this. */
    static void outsideTheHeap() throws Exception {
        var pool = ManagementFactory.getMemoryPoolMXBeans().stream().filter(p -> p.getName().equals("Metaspace")).findFirst().orElseThrow();
        var counts = new java.util.concurrent.LinkedBlockingQueue<Long>();
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean()).addNotificationListener((notification, _) -> {
            var info = MemoryNotificationInfo.from((CompositeData) notification.getUserData());
            if (info.getPoolName().equals(pool.getName())) counts.add(info.getCount());
        }, null, null);
        pool.setUsageThreshold(1);
        System.out.println(List.of(pool.getMemoryManagerNames()) + " crossed it " + counts.poll(10, SECONDS) + " time");
        System.gc();
        System.out.println("and again while it stays above: " + counts.poll(300, java.util.concurrent.TimeUnit.MILLISECONDS));
        pool.setUsageThreshold(1L << 40);
        for (int i = 0; i < 1000 && pool.isUsageThresholdExceeded(); i++) Thread.sleep(10);
        System.out.println("exceeded after raising it: " + pool.isUsageThresholdExceeded());
        pool.setUsageThreshold(1);
        System.out.println("after lowering it: " + counts.poll(10, SECONDS));
    }

    public static void main(String[] args) throws Exception {
        thresholds();
        collections();
        outsideTheHeap();
    }
}
