import java.util.Random;
import java.util.concurrent.Semaphore;

/**
 * Six sites with objects from 16 B to 1 MB, each of which counts its own bytes. Threads take turns, so every
 * run allocates the same.
 *
 * <p>Arguments: one, slow (200 threads) or perRequest; periodic or random; the number of requests. -Dkept=BYTES sizes
 * the objects that are kept.
 */
public final class KnownBytes {
  private static final String[] SITES = {"tiny", "small", "kept", "medium", "huge", "first"};
  private static final long[] BYTES = new long[SITES.length];
  private static final Object[] KEPT = new Object[12000];
  private static final int KEPT_BYTES = Integer.getInteger("kept", 512);
  private static final Random RANDOM = new Random(1);
  private static boolean periodic;
  private static int steps;

  private static void tiny() {
    for (int i = 0; i < 128; i++) {
      Fixture.escape(new Object());
    }
    BYTES[0] += 128 * 16;
  }

  private static void small() {
    for (int i = 0; i < 32; i++) {
      Fixture.escape(new long[6]);
    }
    BYTES[1] += 32 * 64;
  }

  private static void kept() {
    KEPT[RANDOM.nextInt(KEPT.length)] = new byte[KEPT_BYTES - Fixture.ARRAY_HEADER];
    BYTES[2] += KEPT_BYTES;
  }

  private static void medium() {
    Fixture.escape(new byte[16384 - Fixture.ARRAY_HEADER]);
    BYTES[3] += 16384;
  }

  private static void huge() {
    Fixture.escape(new byte[(1 << 20) - Fixture.ARRAY_HEADER]);
    BYTES[4] += 1 << 20;
  }

  /** The first object of a thread, or of its turn. */
  private static void first() {
    Fixture.escape(new int[252]);
    BYTES[5] += 1024;
  }

  private static boolean due(int period) {
    return periodic ? steps % period == 0 : RANDOM.nextInt(period) == 0;
  }

  private static void request() {
    first();
    for (int i = 0; i < 8; i++, steps++) {
      if (due(2)) tiny();
      if (due(1)) small();
      if (due(1)) kept();
      if (due(8)) medium();
      if (due(1024)) huge();
    }
  }

  private static void takeTurns(int threads, int requests) throws InterruptedException {
    Semaphore[] turns = new Semaphore[threads];
    Thread[] workers = new Thread[threads];
    for (int i = 0; i < threads; i++) {
      turns[i] = new Semaphore(0);
    }
    for (int i = 0; i < threads; i++) {
      int me = i;
      workers[i] = new Thread(() -> {
        // Any array takes a TLAB; on JDK 8 an interpreted `new` takes one only under the agent.
        Fixture.escape(new int[0]);
        for (int turn = 0; turn < requests / threads; turn++) {
          turns[me].acquireUninterruptibly();
          request();
          turns[(me + 1) % threads].release();
        }
      });
      workers[i].start();
      // A thread's first TLAB depends on how many came before it, so they start one by one.
      while (!turns[i].hasQueuedThreads()) Thread.yield();
    }
    turns[0].release();
    for (Thread worker : workers) {
      worker.join();
    }
  }

  public static void main(String[] args) throws InterruptedException {
    periodic = args[1].equals("periodic");
    int requests = Integer.parseInt(args[2]);
    if (args[0].equals("perRequest")) {
      for (int i = 0; i < requests; i++) {
        Thread thread = new Thread(KnownBytes::request);
        thread.start();
        thread.join();
      }
    } else {
      takeTurns(args[0].equals("slow") ? 200 : 1, requests);
    }
    for (int i = 0; i < SITES.length; i++) {
      Fixture.truth(SITES[i], BYTES[i]);
    }
  }
}
