import java.util.Arrays;
import java.util.Random;

/**
 * A service with premature promotion. The baskets kept by openSession are 6% of allocation and over 90% of
 * promotion; renderPage is loud and harmless; the catalogue is a cache that fills at start-up.
 *
 * <p>Arguments: megabytes to allocate, or 0 to run until killed; then optionally megabytes per second.
 */
public final class CheckoutService {
  private static final int REQUEST_BYTES = 8448;

  private final byte[][] sessions = new byte[16384][];
  private final long[][] catalogue = new long[4096][];
  private final byte[] emptyBasket = new byte[0];
  private final Random random = new Random(1);

  private void openSession(long request) {
    sessions[(int) (request % sessions.length)] = Arrays.copyOf(emptyBasket, 496);
  }

  private void renderPage() {
    for (int i = 0; i < 62; i++) {
      Fixture.escape(new char[56]);
    }
  }

  private void lookUpProduct() {
    int product = random.nextInt(catalogue.length);
    if (catalogue[product] == null) {
      catalogue[product] = new long[62];
    }
  }

  public static void main(String[] args) {
    long requests = Long.parseLong(args[0]) * Fixture.MB / REQUEST_BYTES;
    long perTick = args.length > 1 ? Long.parseLong(args[1]) * Fixture.MB / REQUEST_BYTES / 100 : Long.MAX_VALUE;
    CheckoutService service = new CheckoutService();
    for (long request = 1; request != requests + 1 || requests == 0; request++) {
      service.lookUpProduct();
      service.openSession(request);
      service.renderPage();
      if (request % perTick == 0) {
        Fixture.sleep(10);
      }
      if (request == service.sessions.length) {
        Fixture.ready();
      }
    }
    Fixture.truth("sessionLifetimeBytes", (long) service.sessions.length * REQUEST_BYTES);
  }
}
