import java.nio.ByteBuffer;

/** Holds some threads and 24 MB of direct buffers, then idles. Arguments: the threads; milliseconds to stay. */
public final class Footprint {
  /** With compressed pointers: a 12 B header, 13 B of fields and 7 B of padding. */
  static final class Order {
    long id;
    Object customer;
    boolean paid;
  }

  public static void main(String[] args) {
    for (int i = 0; i < Integer.parseInt(args[0]); i++) {
      Thread thread = new Thread(() -> {
        Fixture.garbage(64 << 10);
        Fixture.sleep(Long.MAX_VALUE);
      });
      thread.setDaemon(true);
      thread.start();
    }
    ByteBuffer buffer = ByteBuffer.allocateDirect(24 << 20);
    long before = Fixture.threadAllocatedBytes();
    for (int i = 0; i < 4 << 20; i++) {
      Fixture.escape(new Order());
    }
    Fixture.truth("countedBytes", Fixture.threadAllocatedBytes() - before);
    System.gc();
    Fixture.ready();
    Fixture.sleep(Long.parseLong(args[1]));
    Fixture.sink = buffer;
  }
}
