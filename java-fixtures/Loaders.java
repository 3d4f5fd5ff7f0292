import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.IntFunction;

/** Defines classes with any name, each in a loader of its own. Their one method allocates a byte array. */
final class Loaders {
  static final class PluginLoader extends ClassLoader {
    Class<?> define(byte[] file) {
      return defineClass(null, file, 0, file.length);
    }
  }

  private Loaders() {}

  /** The class file of "class NAME implements IntFunction", whose apply calls METHOD(n) = new byte[n]. */
  static byte[] classFile(String name, String method, int line) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream out = new DataOutputStream(bytes)) {
      out.writeInt(0xCAFEBABE);
      out.writeInt(50);
      String[] texts = {name, "java/lang/Object", "java/util/function/IntFunction", "<init>", "()V", "apply",
        "(I)Ljava/lang/Object;", method, "Code", "LineNumberTable"};
      out.writeShort(18);
      for (String text : texts) {
        out.writeByte(1);
        out.writeUTF(text);
      }
      // 11 to 13 are the classes; 15 is Object's constructor and 17 is METHOD.
      write(out, 7, 0, 1, 7, 0, 2, 7, 0, 3, 12, 0, 4, 0, 5, 10, 0, 12, 0, 14, 12, 0, 8, 0, 7, 10, 0, 11, 0, 16);
      write(out, 0, 0x21, 0, 11, 0, 12, 0, 1, 0, 13, 0, 0, 0, 3);
      writeMethod(out, 1, 4, 5, 1, 0x2A, 0xB7, 0, 15, 0xB1);
      writeMethod(out, 1, 6, 7, 1, 0x1B, 0xB8, 0, 17, 0xB0);
      writeMethod(out, 9, 8, 7, line, 0x1A, 0xBC, 8, 0xB0);
      out.writeShort(0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  @SuppressWarnings("unchecked")
  static IntFunction<Object> load(String name, String method, int line) {
    try {
      return (IntFunction<Object>) new PluginLoader().define(classFile(name, method, line)).newInstance();
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  private static void write(DataOutputStream out, int... values) throws IOException {
    for (int value : values) {
      out.writeByte(value);
    }
  }

  private static void writeMethod(DataOutputStream out, int access, int name, int type, int line, int... code)
      throws IOException {
    write(out, 0, access, 0, name, 0, type, 0, 1, 0, 9);
    out.writeInt(24 + code.length);
    write(out, 0, 2, 0, 2);
    out.writeInt(code.length);
    write(out, code);
    write(out, 0, 0, 0, 1, 0, 10, 0, 0, 0, 6, 0, 1, 0, 0);
    out.writeShort(line);
  }
}
