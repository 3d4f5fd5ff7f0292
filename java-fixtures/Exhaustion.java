import java.util.ArrayList;
import java.util.List;

/** Runs out of what the argument names: heap, overhead, metaspace or threads. The heap is held by hoard. */
public final class Exhaustion {
  private static Object[] chain;

  private static void hoard() {
    Object[] link = new Object[60];
    link[0] = chain;
    chain = link;
  }

  public static void main(String[] args) {
    List<Object> kept = new ArrayList<>();
    try {
      while (true) {
        switch (args[0]) {
          case "metaspace": kept.add(Loaders.load("Plugin", "make", 1)); break;
          // No machine can map such a stack.
          case "threads": new Thread(null, () -> {}, "too large", 1L << 50).start(); break;
          case "overhead": hoard(); Fixture.garbage(4096); break;
          default: hoard();
        }
      }
    } catch (OutOfMemoryError e) {
      chain = null;
      kept.clear();
      System.out.println(e.getMessage());
    }
  }
}
