import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * One site, make, whose objects live in a chosen way amid garbage.
 *
 * <p>Arguments: the pattern; megabytes to allocate, or 0 to run until killed; megabytes that are alive at a
 * time; the site's percentage of allocation; optionally its object size. -Dballast=MB first fills old.
 *
 * <ul>
 *   <li>ring: every object lives equally long. random: lifetimes are exponential.
 *   <li>locked: a ring whose objects are locked while GCs happen.
 *   <li>batch: one fills steadily, and is dropped whole. bursts: it is built at once, kept for a while, and dropped whole.
 *   <li>queue: a linked queue, in which a node that is dead in old keeps all later ones alive. -DoldHead=true puts
 *       the first there.
 *   <li>leak: nothing is ever dropped. startup: a leak that stops once the given megabytes are alive.
 * </ul>
 */
public final class Lifetimes {
  private static final class Node {
    Node next;
    long a, b, c, d, e, f;
  }

  private static final Random RANDOM = new Random(1);
  private static final List<Object> LEAK = new ArrayList<>();
  private static Object[] slots;
  private static Node tail = new Node();
  private static int size;

  private static Object make() {
    return new byte[size - Fixture.ARRAY_HEADER];
  }

  private static void enqueue() {
    for (int i = 0; i < size / 64; i++) {
      tail.next = new Node();
      tail = tail.next;
    }
  }

  /** Holds the locks of the newest objects; waiting on every other one inflates it. */
  private static void whileLocked(int slot, int count, long garbage) throws InterruptedException {
    if (count == 0) {
      Fixture.garbage(garbage);
      return;
    }
    Object object = slots[slot];
    synchronized (object) {
      if (count % 2 == 0) {
        Thread.currentThread().interrupt();
        try {
          object.wait();
        } catch (InterruptedException expected) {
          Fixture.sink = null;
        }
      }
      whileLocked((slot + slots.length - 1) % slots.length, count - 1, garbage);
    }
  }

  /** Takes a second or more, so that even a small old gets as many samples as an agent will follow. */
  private static void fillOld(int pages) {
    long start = System.nanoTime();
    for (int i = 0; i < pages; i++) {
      LEAK.add(new byte[4096 - Fixture.ARRAY_HEADER]);
      while (System.nanoTime() - start < 1000000000L * i / pages) {}
    }
  }

  public static void main(String[] args) throws InterruptedException {
    fillOld(Integer.getInteger("ballast", 0) * 256);
    String pattern = args[0];
    size = args.length > 4 ? Integer.parseInt(args[4]) : 512;
    slots = new Object[(int) (Double.parseDouble(args[2]) * Fixture.MB / size)];
    long stepBytes = (long) (size * 100 / Double.parseDouble(args[3])) / 256 * 256;
    long steps = Long.parseLong(args[1]) * Fixture.MB / stepBytes;
    for (long step = 0; step < steps || steps == 0; step++) {
      int slot = (int) (step % slots.length);
      long garbage = stepBytes - size;
      switch (pattern) {
        case "ring": slots[slot] = make(); break;
        case "random": slots[RANDOM.nextInt(slots.length)] = make(); break;
        case "batch":
          if (slot == 0) java.util.Arrays.fill(slots, null);
          slots[slot] = make();
          break;
        case "queue":
          enqueue();
          if (step == 0 && Boolean.getBoolean("oldHead")) System.gc();
          break;
        case "leak": LEAK.add(make()); break;
        case "startup":
          if (step < slots.length) slots[slot] = make();
          break;
        case "bursts":
          slots[slot] = make();
          garbage = 0;
          if (slot == slots.length - 1) {
            Fixture.garbage((stepBytes - size) * slots.length / 2);
            java.util.Arrays.fill(slots, null);
            Fixture.garbage((stepBytes - size) * slots.length / 2);
          }
          break;
        case "locked":
          slots[slot] = make();
          whileLocked(slot, (int) Math.min(step + 1, slots.length), garbage);
          garbage = 0;
          break;
        default: throw new IllegalArgumentException(pattern);
      }
      Fixture.garbage(garbage);
      if (step == slots.length) Fixture.ready();
    }
    double mean = (double) slots.length * stepBytes;
    Fixture.truth("medianLifetimeBytes", (long) (pattern.equals("random") ? mean * Math.log(2) : mean));
  }
}
