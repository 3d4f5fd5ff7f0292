import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.util.List;

/**
 * The twins of docs/scenarios: the same steps on a real JVM. Run one by its file's name, under that file's flags. It
 * prints the spaces after each step that collects. A full GC first moves the JVM's own objects out of the way.
 */
public final class Textbook {
  private static final List<MemoryPoolMXBean> POOLS = ManagementFactory.getMemoryPoolMXBeans();
  private static final Object[] LIVE = new Object[2];

  private static void create(int slot, int kilobytes) {
    LIVE[slot] = new byte[kilobytes * 1024 - Fixture.ARRAY_HEADER];
  }

  private static void show() {
    StringBuilder line = new StringBuilder();
    for (MemoryPoolMXBean pool : POOLS) {
      if (pool.getCollectionUsage() == null) continue;
      line.append(pool.getName()).append(' ').append(pool.getUsage().getUsed() >> 10).append(" KB; ");
    }
    System.out.println(line);
  }

  private static void young(int times) {
    for (int i = 0; i < times; i++) {
      for (long before = Fixture.collections(); Fixture.collections() == before; ) Fixture.garbage(4096);
      show();
    }
  }

  public static void main(String[] args) {
    show();
    Fixture.collections();
    System.gc();
    switch (args[0]) {
      case "first-gcs":
        create(0, 1024);
        create(1, 2048);
        LIVE[1] = null;
        young(1);
        create(1, 512);
        young(1);
        break;
      case "swap":
        create(0, 1024);
        young(3);
        LIVE[0] = null;
        young(1);
        break;
      case "promotion":
        create(0, 1024);
        young(16);
        break;
      case "overflow":
        create(0, 2500);
        create(1, 2500);
        young(2);
        break;
      case "large-object":
        create(0, 14 * 1024);
        create(1, 1024);
        young(1);
        break;
      case "full-gc":
        create(0, 14 * 1024);
        LIVE[0] = null;
        create(1, 1024);
        young(1);
        System.gc();
        show();
        break;
      case "larger-eden":
        create(0, 6 * 1024);
        Fixture.garbage(10 * Fixture.MB);
        LIVE[0] = null;
        young(1);
        break;
      default: throw new IllegalArgumentException(args[0]);
    }
  }
}
