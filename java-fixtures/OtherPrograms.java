import java.io.ByteArrayOutputStream;
import java.io.StringReader;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import javax.script.Compilable;
import javax.script.ScriptEngine;
import javax.script.ScriptEngineManager;
import javax.xml.transform.Templates;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;

/**
 * More programs that others wrote, which only predictions are judged on. Each needs its own jar on the class path.
 *
 * <p>Arguments: saxon, hsqldb, jython, gson or jsoup; the number of rounds; how many things it keeps.
 */
public final class OtherPrograms {
  private static final Random RANDOM = new Random(1);

  /** Renders pages, and keeps the latest. */
  private static Callable<?> saxon(int kept) throws Exception {
    String document = RealPrograms.ordersXml(200);
    Templates sort = TransformerFactory.newInstance("com.icl.saxon.TransformerFactoryImpl", null)
        .newTemplates(new StreamSource(new StringReader(RealPrograms.SORT)));
    Object[] pages = new Object[kept];
    return () -> {
      ByteArrayOutputStream page = new ByteArrayOutputStream();
      sort.newTransformer().transform(new StreamSource(new StringReader(document)), new StreamResult(page));
      return pages[RANDOM.nextInt(kept)] = page.toString("UTF-8");
    };
  }

  /** Updates and reads a table in memory. */
  private static Callable<?> hsqldb(int rows) throws Exception {
    Class.forName("org.hsqldb.jdbcDriver");
    Connection database = DriverManager.getConnection("jdbc:hsqldb:mem:shop", "sa", "");
    database.createStatement().execute("create table item (id int primary key, name varchar(40), price int)");
    for (int i = 0; i < rows; i++) database.createStatement().execute("insert into item values (" + i + ", 'item', 0)");
    PreparedStatement update = database.prepareStatement("update item set name = ?, price = price + 1 where id = ?");
    PreparedStatement query = database.prepareStatement("select name from item where id between ? and ? order by price");
    return () -> {
      int id = RANDOM.nextInt(rows);
      update.setString(1, "item " + RANDOM.nextLong());
      update.setInt(2, id);
      update.execute();
      query.setInt(1, id);
      query.setInt(2, id + 10);
      try (ResultSet result = query.executeQuery()) {
        return result.next();
      }
    };
  }

  /** Counts words into a sliding window. */
  private static Callable<?> jython(int kept) throws Exception {
    System.setProperty("python.import.site", "false");
    System.setProperty("python.cachedir.skip", "true");
    ScriptEngine engine = new ScriptEngineManager().getEngineByName("python");
    engine.eval("window = [None] * " + kept + "\n"
        + "def count(n):\n"
        + "  for i in xrange(len(window)):\n"
        + "    words = ('the quick fox %d and the lazy dog ' % i * 6).title().split()\n"
        + "    window[i] = dict((word, words.count(word)) for word in words[:n])\n");
    return ((Compilable) engine).compile("count(4)")::eval;
  }

  /** Parses and prints orders, with a cache of those last used. */
  private static Callable<?> gson(int kept) throws Exception {
    Object gson = Class.forName("com.google.gson.Gson").newInstance();
    Method parse = gson.getClass().getMethod("fromJson", String.class, Class.class);
    Method print = gson.getClass().getMethod("toJson", Object.class);
    Map<Integer, Object> cache = new LinkedHashMap<Integer, Object>(16, 0.75f, true) {
      @Override
      protected boolean removeEldestEntry(Map.Entry<Integer, Object> eldest) {
        return size() > kept;
      }
    };
    return () -> {
      int id = RANDOM.nextInt(kept * 3);
      Object order = cache.get(id);
      if (order == null) {
        String text = "{id: " + id + ", items: [{name: 'tea', price: 4}, {name: 'cup', price: 7}]}";
        cache.put(id, order = parse.invoke(gson, text, Map.class));
      }
      return parse.invoke(gson, print.invoke(gson, order), Map.class);
    };
  }

  /** Crawls: every page is parsed, and some wait for a batch to fill. */
  private static Callable<?> jsoup(int kept) throws Exception {
    Method parse = Class.forName("org.jsoup.Jsoup").getMethod("parse", String.class);
    String page = RealPrograms.ordersXml(40).replace("order", "div").replace("customer", "b").replace("total", "i");
    Map<Integer, Object> batch = new LinkedHashMap<>();
    return () -> {
      Object document = parse.invoke(null, page);
      if (batch.size() == kept) batch.clear();
      if (RANDOM.nextInt(3) == 0) batch.put(batch.size(), document);
      return document.toString();
    };
  }

  public static void main(String[] args) throws Exception {
    int size = Integer.parseInt(args[2]);
    Callable<?> round;
    switch (args[0]) {
      case "saxon": round = saxon(size); break;
      case "hsqldb": round = hsqldb(size); break;
      case "jython": round = jython(size); break;
      case "gson": round = gson(size); break;
      case "jsoup": round = jsoup(size); break;
      default: throw new IllegalArgumentException(args[0]);
    }
    for (int i = 0; i < Integer.parseInt(args[1]); i++) Fixture.sink = round.call();
  }
}
