import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

/**
 * Keeps a thread inside the system's dynamic loader while another allocates. The library is a copy of one of the
 * JDK's that needs a library which does not exist, so each load maps it, fails and unmaps it.
 *
 * <p>Argument: where to write that copy.
 */
public final class NativeLoads {
  private NativeLoads() {}

  public static void main(String[] args) throws IOException {
    Path model = Paths.get(System.getProperty("sun.boot.library.path"), "libnet.so");
    String bytes = new String(Files.readAllBytes(model), StandardCharsets.ISO_8859_1);
    Files.write(Paths.get(args[0]), bytes.replace("libc.so.6", "lib_.so.6").getBytes(StandardCharsets.ISO_8859_1));
    new Thread(() -> {
      while (true) {
        try {
          System.load(args[0]);
          System.exit(1);
        } catch (UnsatisfiedLinkError expected) {
          Fixture.escape(expected);
        }
      }
    }).start();
    Fixture.ready();
    while (true) {
      Fixture.garbage(Fixture.MB);
      Fixture.sleep(5);
    }
  }
}
