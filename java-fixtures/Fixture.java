import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;

/** What the fixtures share. Each prints the answers known by its construction as "truth NAME VALUE". */
final class Fixture {
  static final int ARRAY_HEADER = 16;
  static final long MB = 1 << 20;

  /** Storing here keeps the JIT from removing an allocation. */
  static Object sink;

  private static final Object[] RECENT = new Object[16];
  private static int next;

  private Fixture() {}

  /** The same in a loop, where the JIT would drop a store to one field that the next overwrites. */
  static void escape(Object object) {
    RECENT[next++ & 15] = object;
  }

  static void truth(String name, long value) {
    System.out.println("truth " + name + " " + value);
  }

  /** Tells a test that the steady state has begun. */
  static void ready() {
    System.out.println("ready");
  }

  /** Allocates about that many bytes, which die at once. */
  static void garbage(long bytes) {
    for (long i = 0; i < bytes / 256; i++) {
      escape(new byte[256 - ARRAY_HEADER]);
    }
  }

  static long collections() {
    long count = 0;
    for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
      count += collector.getCollectionCount();
    }
    return count;
  }

  static long threadAllocatedBytes() {
    return ((com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean())
        .getThreadAllocatedBytes(Thread.currentThread().getId());
  }

  static void sleep(long milliseconds) {
    try {
      Thread.sleep(milliseconds);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
