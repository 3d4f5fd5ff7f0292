import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** For JDK 21 and later: a virtual thread per request, which allocates before and after it is parked. */
public final class VirtualThreads {
  private static void before() {
    Fixture.escape(new byte[4096 - Fixture.ARRAY_HEADER]);
  }

  private static void after() {
    for (int i = 0; i < 64; i++) Fixture.escape(new long[14]);
  }

  private static void request(int depth) {
    if (depth > 0) {
      request(depth - 1);
      return;
    }
    before();
    Thread.yield();
    after();
  }

  public static void main(String[] args) throws Exception {
    long requests = Long.parseLong(args[0]);
    ExecutorService executor = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    Semaphore running = new Semaphore(200);
    for (int i = 0; i < requests; i++) {
      int depth = i % 100;
      running.acquire();
      executor.execute(() -> {
        request(depth);
        running.release();
      });
    }
    executor.shutdown();
    executor.awaitTermination(1, TimeUnit.HOURS);
    Fixture.truth("before", requests * 4096);
    Fixture.truth("after", requests * 64 * 128);
  }
}
