import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Random;

/**
 * Allocation under chosen stacks.
 *
 * <ul>
 *   <li>depth N MB: under N frames. Prints how long that took, after a warm-up.
 *   <li>afterwards N MB: the same, once a line has come on stdin.
 *   <li>varied BITS MB: under 2^BITS different stacks; 0 MB runs until killed.
 *   <li>indirect: through reflection, a method handle and a lambda; prints the stack as the JVM sees it.
 *   <li>overflow: at the very edge of the stack.
 * </ul>
 */
public final class Stacks {
  private static long bytes;

  private static void leaf(int objects) {
    for (int i = 0; i < objects; i++) {
      Fixture.escape(new long[6]);
    }
    bytes += objects * 64L;
  }

  private static int down(int depth, int objects) {
    if (depth <= 3) {
      leaf(objects);
      return 0;
    }
    return down(depth - 1, objects) + 1;
  }

  private static void branch(int path, int bits) {
    if (bits == 0) {
      leaf(64);
    } else if ((path & 1) == 0) {
      branch(path >> 1, bits - 1);
    } else {
      branch(path >> 1, bits - 1);
    }
  }

  public static void target(boolean print) {
    Fixture.sink = print ? new Throwable() : new byte[4080];
  }

  public static void throughHandle(MethodHandle handle, boolean print) {
    Runnable call = () -> {
      try {
        handle.invokeExact(print);
      } catch (Throwable e) {
        throw new IllegalStateException(e);
      }
    };
    call.run();
  }

  private static void indirect() throws ReflectiveOperationException {
    MethodHandle handle = MethodHandles.lookup().findStatic(Stacks.class, "target", MethodType.methodType(void.class, boolean.class));
    java.lang.reflect.Method method = Stacks.class.getMethod("throughHandle", MethodHandle.class, boolean.class);
    for (int left = 200000; left >= 0; left--) {
      method.invoke(null, handle, left == 0);
    }
    for (StackTraceElement frame : ((Throwable) Fixture.sink).getStackTrace()) {
      if (frame.getClassName().equals("Stacks")) {
        System.out.println("frame Stacks." + frame.getMethodName() + "(Stacks.java:" + frame.getLineNumber() + ")");
      }
    }
  }

  private static void overflow() {
    try {
      overflow();
    } catch (StackOverflowError e) {
      leaf(4096);
    }
  }

  public static void main(String[] args) throws Exception {
    long wanted = args.length > 2 ? Long.parseLong(args[2]) * Fixture.MB : 0;
    switch (args[0]) {
      case "afterwards":
      case "depth":
        int depth = Integer.parseInt(args[1]);
        for (int i = 0; i < 20000; i++) down(depth, 200);
        if (args[0].equals("afterwards")) {
          Fixture.ready();
          System.in.read();
        }
        long before = bytes;
        long start = System.nanoTime();
        while (bytes - before < wanted) down(depth, 2000);
        Fixture.truth("nanoseconds", System.nanoTime() - start);
        break;
      case "varied":
        Random random = new Random(1);
        int bits = Integer.parseInt(args[1]);
        Fixture.ready();
        while (bytes < wanted || wanted == 0) branch(random.nextInt(), bits);
        break;
      case "indirect": indirect(); break;
      default:
        for (int i = 0; i < 200; i++) overflow();
    }
    Fixture.truth("leaf", bytes);
  }
}
