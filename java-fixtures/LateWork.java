import java.io.File;

/** Keeps 16 MB in Eden, waits until the named file exists, then makes garbage until all of it is promoted. */
public final class LateWork {
  public static void main(String[] args) {
    Object[] kept = new Object[16384];
    for (int i = 0; i < kept.length; i++) kept[i] = new byte[1024 - Fixture.ARRAY_HEADER];
    Fixture.ready();
    while (!new File(args[0]).exists()) Fixture.sleep(10);
    Fixture.garbage(1000 * Fixture.MB);
    Fixture.sink = kept;
  }
}
