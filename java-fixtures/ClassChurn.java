import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/**
 * Class PluginN allocates 2 MB in method makeN at line N, and is then dropped, kept or redefined. Metadata
 * addresses are reused, so a stale name shows as a class whose bytes or line are not its own.
 *
 * <p>Arguments: unload, leak, redefine (which needs -javaagent) or hoard (a leak and nothing else); the
 * number of classes.
 */
public final class ClassChurn {
  private static Instrumentation instrumentation;

  public static void premain(String options, Instrumentation given) {
    instrumentation = given;
  }

  public static void main(String[] args) throws Exception {
    Fixture.garbage(4 * Fixture.MB); // sampling starts at the end of the TLAB that this thread already has
    List<Object> kept = new ArrayList<>();
    IntFunction<Object> plugin = Loaders.load("Plugin", "make", 1);
    for (int n = 1; n <= Integer.parseInt(args[1]); n++) {
      if (args[0].equals("redefine")) {
        instrumentation.redefineClasses(new ClassDefinition(plugin.getClass(), Loaders.classFile("Plugin", "make", n)));
      } else {
        plugin = Loaders.load("Plugin" + n, "make" + n, n);
      }
      if (args[0].equals("leak") || args[0].equals("hoard")) kept.add(plugin);
      if (args[0].equals("hoard")) continue;
      for (int i = 0; i < 32; i++) {
        Fixture.sink = plugin.apply(65536 - Fixture.ARRAY_HEADER);
      }
      if (n % 10 == 0) System.gc();
    }
    Fixture.sink = kept;
  }
}
