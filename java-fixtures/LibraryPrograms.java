import java.io.Reader;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.Writer;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.concurrent.Callable;

/**
 * Services around libraries that others wrote, which only predictions are judged on. Each needs its own jars.
 *
 * <p>Arguments: the library; the number of requests; optionally how results are kept (fifo, random or batch), how many,
 * and of one in how many requests.
 */
public final class LibraryPrograms {
  private static final Random RANDOM = new Random(1);

  private interface Call {
    Object with(Object... arguments) throws Exception;
  }

  private static Class<?> type(String name) throws Exception {
    return Class.forName(name);
  }

  private static Call method(Object target, String name, Class<?>... types) throws Exception {
    Method method = target.getClass().getMethod(name, types);
    method.setAccessible(true);
    return arguments -> method.invoke(target, arguments);
  }

  private static String rows(int count, String form, String separator) {
    StringJoiner text = new StringJoiner(separator);
    for (int i = 0; i < count; i++) text.add(String.format(form, i, RANDOM.nextInt(1000000), RANDOM.nextInt(999)));
    return text.toString();
  }

  private static List<Map<String, Object>> orders(int count) {
    List<Map<String, Object>> orders = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      Map<String, Object> order = new HashMap<>();
      order.put("customer", "c" + RANDOM.nextInt(1000000));
      order.put("total", RANDOM.nextInt(999));
      orders.add(order);
    }
    return orders;
  }

  private static Callable<?> csv() throws Exception {
    Call parse = method(type("org.apache.commons.csv.CSVFormat").getField("DEFAULT").get(null), "parse", Reader.class);
    String text = rows(100, "%d,c%d,%d", "\n");
    return () -> {
      List<Object> records = new ArrayList<>();
      ((Iterable<?>) parse.with(new StringReader(text))).forEach(records::add);
      return records;
    };
  }

  private static Callable<?> freemarker() throws Exception {
    Class<?> settings = type("freemarker.template.Configuration");
    Object template = type("freemarker.template.Template").getConstructor(String.class, String.class, settings)
        .newInstance("page", "<#list orders as o><tr><td>${o.customer?upper_case}<td>${o.total}</#list>", settings.newInstance());
    Call process = method(template, "process", Object.class, Writer.class);
    return () -> {
      StringWriter page = new StringWriter();
      process.with(Collections.singletonMap("orders", orders(50)), page);
      return page.toString();
    };
  }

  /** The library keeps the results itself, and drops those least lately used. */
  private static Callable<?> guava() throws Exception {
    Object builder = type("com.google.common.cache.CacheBuilder").getMethod("from", String.class).invoke(null, "maximumSize=4000");
    Call get = method(method(builder, "build").with(), "get", Object.class, Callable.class);
    Callable<?> load = () -> orders(6);
    return () -> get.with((int) (20000 * Math.pow(RANDOM.nextDouble(), 3)), load).toString().split(", ");
  }

  private static Callable<?> jdom() throws Exception {
    Call build = method(type("org.jdom2.input.SAXBuilder").newInstance(), "build", Reader.class);
    String text = RealPrograms.ordersXml(50);
    return () -> build.with(new StringReader(text));
  }

  /** Keeps an index in memory up to date. The library buffers, flushes and merges by itself. */
  private static Callable<?> lucene() throws Exception {
    String lucene = "org.apache.lucene.";
    Class<?> version = type(lucene + "util.Version");
    Object settings = type(lucene + "index.IndexWriterConfig").getConstructor(version, type(lucene + "analysis.Analyzer"))
        .newInstance(version.getField("LATEST").get(null), type(lucene + "analysis.standard.StandardAnalyzer").newInstance());
    method(settings, "setRAMBufferSizeMB", double.class).with(4.0);
    Object writer = type(lucene + "index.IndexWriter").getConstructor(type(lucene + "store.Directory"), settings.getClass())
        .newInstance(type(lucene + "store.RAMDirectory").newInstance(), settings);
    Call update = method(writer, "updateDocument", type(lucene + "index.Term"), Iterable.class);
    Constructor<?> term = type(lucene + "index.Term").getConstructor(String.class, String.class);
    Class<?> store = type(lucene + "document.Field$Store");
    Constructor<?> field = type(lucene + "document.TextField").getConstructor(String.class, String.class, store);
    Object stored = store.getField("YES").get(null);
    return () -> {
      String id = Integer.toString(RANDOM.nextInt(3000));
      String text = rows(20, "item %d of c%d costs %d", ". ");
      return update.with(term.newInstance("id", id),
          Arrays.asList(field.newInstance("id", id, stored), field.newInstance("text", text, stored)));
    };
  }

  private static Callable<?> poi() throws Exception {
    Class<?> workbook = type("org.apache.poi.hssf.usermodel.HSSFWorkbook");
    Method createSheet = workbook.getMethod("createSheet");
    Method createRow = type("org.apache.poi.ss.usermodel.Sheet").getMethod("createRow", int.class);
    Method createCell = createRow.getReturnType().getMethod("createCell", int.class);
    Method setValue = createCell.getReturnType().getMethod("setCellValue", String.class);
    return () -> {
      Object book = workbook.newInstance();
      Object sheet = createSheet.invoke(book);
      for (int i = 0; i < 100; i++) setValue.invoke(createCell.invoke(createRow.invoke(sheet, i), 0), "c" + RANDOM.nextInt());
      return book;
    };
  }

  private static Callable<?> xstream() throws Exception {
    String xstream = "com.thoughtworks.xstream.";
    Object stream = type(xstream + "XStream").getConstructor(type(xstream + "io.HierarchicalStreamDriver"))
        .newInstance(type(xstream + "io.xml.StaxDriver").newInstance());
    Call read = method(stream, "fromXML", String.class);
    Object text = method(stream, "toXML", Object.class).with(orders(30));
    return () -> read.with(text);
  }

  public static void main(String[] args) throws Exception {
    Callable<?> request = (Callable<?>) LibraryPrograms.class.getDeclaredMethod(args[0]).invoke(null);
    boolean keeps = args.length > 2;
    String policy = keeps ? args[2] : "fifo";
    Object[] kept = new Object[keeps ? Integer.parseInt(args[3]) : 1];
    int oneIn = keeps ? Integer.parseInt(args[4]) : 1;
    int next = 0;
    for (int i = Integer.parseInt(args[1]); i > 0; i--) {
      Object result = request.call();
      if (RANDOM.nextInt(oneIn) != 0) continue;
      if (policy.equals("batch") && next == 0) Arrays.fill(kept, null);
      kept[policy.equals("random") ? RANDOM.nextInt(kept.length) : next] = result;
      next = (next + 1) % kept.length;
    }
  }
}
