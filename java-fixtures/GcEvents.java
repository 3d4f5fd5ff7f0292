import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.Deflater;
import javax.management.ObjectName;

/** Makes the JVM collect in one way, named by the argument, between two stretches of plain allocation. */
public final class GcEvents {
  private static final List<Object> KEPT = new ArrayList<>();

  private static void cleanUp() {
    System.gc();
  }

  /** Collects without posting events, on all but G1. */
  private static void histogram() throws Exception {
    ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"),
        "gcClassHistogram", new Object[] {new String[0]}, new String[] {String[].class.getName()});
  }

  /** Deflating holds a JNI critical section for a long time, while Eden fills. */
  private static void gcLocker() throws InterruptedException {
    byte[] input = new byte[4 << 20];
    new java.util.Random(1).nextBytes(input);
    byte[] output = new byte[5 << 20];
    Thread deflating = new Thread(() -> {
      for (int i = 0; i < 3; i++) {
        Deflater deflater = new Deflater(9);
        deflater.setInput(input);
        deflater.finish();
        deflater.deflate(output);
        deflater.end();
      }
    });
    deflating.start();
    while (deflating.isAlive()) Fixture.garbage(Fixture.MB);
    deflating.join();
  }

  public static void main(String[] args) throws Exception {
    Fixture.garbage(64 * Fixture.MB);
    for (int i = 0; i < 2048; i++) KEPT.add(new byte[496]);
    switch (args[0]) {
      case "system": cleanUp(); break;
      case "twice": cleanUp(); cleanUp(); break;
      case "histogram": histogram(); break;
      case "lastHistogram": histogram(); return;
      case "locker": gcLocker(); break;
      case "lockerForever":
        new Thread(() -> {
          Fixture.sleep(300); // by then Eden is mostly full
          Fixture.ready();
        }).start();
        while (true) gcLocker();
      case "metaspace":
        for (int i = 0; i < 6000; i++) Loaders.load("Plugin", "make", 1);
        break;
      case "frequent":
      case "buffers":
        for (int i = 0; i < 40; i++) {
          KEPT.clear();
          for (int k = 0; k < 2048; k++) KEPT.add(new byte[496]);
          Fixture.garbage(2 * Fixture.MB);
          if (args[0].equals("buffers")) java.nio.ByteBuffer.allocateDirect(3 << 20); // two do not fit the test's limit
          else cleanUp();
        }
        break;
      default: throw new IllegalArgumentException(args[0]);
    }
    Fixture.garbage(64 * Fixture.MB);
  }
}
