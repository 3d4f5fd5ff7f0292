import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Random;
import java.util.zip.GZIPOutputStream;

/**
 * Everything at once, to be run under heap verification: thread churn, class unloading, held locks, JNI critical
 * sections, System.gc, stack overflow, huge arrays and promotion. Surviving objects are checked as they are dropped.
 *
 * <p>Arguments: seconds to run, or 0 to run until killed; milliseconds that each activity rests between steps.
 */
public final class Chaos {
  private interface Step {
    void run(Random random) throws Exception;
  }

  private static final long[][] KEPT = new long[20000][];
  private static int classes;

  private static void keep(Random random) {
    for (int i = 0; i < 2000; i++) {
      int slot = random.nextInt(KEPT.length);
      long[] old = KEPT[slot];
      if (old != null && (old[0] != slot || old[old.length - 1] != 0)) throw new AssertionError("heap corruption");
      long[] fresh = new long[2 + random.nextInt(100)];
      fresh[0] = slot;
      KEPT[slot] = fresh;
    }
  }

  private static void compress(Random random) throws IOException {
    byte[] data = new byte[20000];
    random.nextBytes(data);
    try (GZIPOutputStream out = new GZIPOutputStream(new ByteArrayOutputStream())) {
      out.write(data);
    }
  }

  private static void loadClasses(Random random) {
    for (int i = 0; i < 3; i++) {
      Fixture.sink = Loaders.load("Plugin" + random.nextInt(1000000), "make", 1).apply(100000);
      if (++classes % 10000 == 0) System.out.println("loaded " + classes + " classes");
    }
  }

  private static int overflow(int depth) {
    Fixture.sink = new int[depth % 8];
    return overflow(depth + 1) + 1;
  }

  private static void repeat(long rest, Step step) {
    Thread thread = new Thread(null, () -> {
      Random random = new Random(rest);
      while (true) {
        try {
          step.run(random);
        } catch (StackOverflowError expected) {
          Fixture.sink = null;
        } catch (Throwable e) {
          e.printStackTrace();
          Runtime.getRuntime().halt(9);
        }
        Fixture.sleep(rest);
      }
    }, "chaos", 256 << 10);
    thread.setDaemon(true);
    thread.start();
  }

  public static void main(String[] args) {
    long rest = Long.parseLong(args[1]);
    repeat(rest, Chaos::keep);
    repeat(rest, Chaos::compress);
    repeat(rest * 10, random -> overflow(0));
    repeat(rest * 4, random -> Fixture.sink = new byte[random.nextInt(3 << 20)]);
    repeat(rest, Chaos::loadClasses);
    repeat(rest, random -> {
      Thread thread = new Thread(() -> Fixture.garbage(random.nextInt(200000)));
      thread.start();
      thread.join();
    });
    repeat(rest, random -> {
      Object lock = new long[1000];
      synchronized (lock) {
        Fixture.garbage(Fixture.MB);
        lock.wait(1);
      }
    });
    repeat(rest * 200, random -> System.gc());
    Fixture.ready();
    long seconds = Long.parseLong(args[0]);
    Fixture.sleep(seconds == 0 ? Long.MAX_VALUE : seconds * 1000);
  }
}
