import java.util.function.IntFunction;

/** A class, a method and a thread with hostile names, whose objects are promoted and then die. With an
 * argument it runs until killed. It needs -Xverify:none. */
public final class OddNames {
  public static void main(String[] args) throws InterruptedException {
    IntFunction<Object> maker =
        Loaders.load("=Gi\u1ecfH\u00e0ng\"',&<\u001b]0\u0007<!--</script>", "\u8cb7\u3044\u7269 \ud83d\uded2\\`$(x)\n", 7);
    Object[] ring = new Object[8000];
    Thread thread = new Thread(() -> {
      for (int i = 0; i < 200000 || args.length > 0; i++) {
        ring[i % ring.length] = maker.apply(1008);
        if (i % 1000 == 0) Fixture.sleep(args.length * 5);
      }
    }, "=cmd;\u001b[2J</script>\u202e\u65e5\u672c\ud83d\ude00\ud800");
    thread.start();
    Fixture.ready();
    thread.join();
  }
}
