import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import javax.tools.ToolProvider;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.transform.Templates;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;
import org.w3c.dom.Document;
import org.xml.sax.InputSource;

/**
 * Drives programs that others wrote, from the class path.
 *
 * <p>Arguments: xalan, clojure, derby, rhino, dom, ecj or javac; the number of rounds; the size of each round's data.
 * For the compilers, the size is a number of source files, and a JDK 8's folder and a scratch folder follow.
 */
public final class RealPrograms {
  static final String SORT = "<xsl:stylesheet version='1.0' xmlns:xsl='http://www.w3.org/1999/XSL/Transform'>"
      + "<xsl:template match='/'><out><xsl:for-each select='//order'><xsl:sort select='customer'/>"
      + "<row id='{@id}'><xsl:value-of select='concat(customer, \":\", total * 2)'/></row>"
      + "</xsl:for-each></out></xsl:template></xsl:stylesheet>";

  private interface Round {
    void run() throws Exception;
  }

  static String ordersXml(int orders) {
    Random random = new Random(1);
    StringBuilder xml = new StringBuilder("<orders>");
    for (int i = 0; i < orders; i++) {
      xml.append("<order id='" + i + "'><customer>c" + random.nextInt(1000000) + "</customer><total>" + random.nextInt(999) + "</total></order>");
    }
    return xml.append("</orders>").toString();
  }

  /** Parses small documents with the JDK's Xerces, and keeps the latest. */
  private static Round dom(int kept) throws Exception {
    String document = ordersXml(50);
    DocumentBuilder parser = DocumentBuilderFactory.newInstance("com.sun.org.apache.xerces.internal.jaxp.DocumentBuilderFactoryImpl", null).newDocumentBuilder();
    Document[] cache = new Document[kept];
    Random random = new Random(1);
    return () -> {
      for (int i = 0; i < 500; i++) {
        Document parsed = parser.parse(new InputSource(new StringReader(document)));
        Fixture.sink = parsed.getDocumentElement().getTextContent();
        if (i % 8 == 0) cache[random.nextInt(kept)] = parsed;
      }
    };
  }

  private static Round xalan(int orders) throws Exception {
    String document = ordersXml(orders);
    Templates sort = TransformerFactory.newInstance("org.apache.xalan.processor.TransformerFactoryImpl", null)
        .newTemplates(new StreamSource(new StringReader(SORT)));
    return () -> sort.newTransformer().transform(new StreamSource(new StringReader(document)), new StreamResult(new ByteArrayOutputStream()));
  }

  private static Round clojure(int keys) throws Exception {
    Object load = Class.forName("clojure.java.api.Clojure").getMethod("var", Object.class, Object.class).invoke(null, "clojure.core", "load-string");
    Runnable churn = (Runnable) Class.forName("clojure.lang.IFn").getMethod("invoke", Object.class).invoke(load,
        "(let [m (atom {})] (fn [] (dotimes [i 100000] (swap! m assoc (mod (* i 7919) " + keys + ") (str \"v\" i)))))");
    return churn::run;
  }

  private static Round rhino(int keys) throws Exception {
    Class<?> type = Class.forName("org.mozilla.javascript.Context");
    Object context = type.getMethod("enter").invoke(null);
    Object scope = type.getMethod("initStandardObjects").invoke(context);
    String script = "var carts = [], n = 0; new java.lang.Runnable({run: function() { for (var i = 0; i < 5000; i++)"
        + " carts[n++ % " + keys + "] = JSON.parse(JSON.stringify({id: n, items: ('a,b,c' + n).split(',')})); }})";
    Runnable churn = (Runnable) type.getMethod("jsToJava", Object.class, Class.class).invoke(null,
        type.getMethod("evaluateString", Class.forName("org.mozilla.javascript.Scriptable"), String.class, String.class, int.class, Object.class)
            .invoke(context, scope, script, "carts.js", 1, null), Runnable.class);
    return churn::run;
  }

  private static Round derby(int rows) throws Exception {
    System.setProperty("derby.stream.error.file", "/dev/null");
    Class.forName("org.apache.derby.jdbc.EmbeddedDriver").newInstance();
    Connection database = DriverManager.getConnection("jdbc:derby:memory:shop;create=true");
    database.createStatement().execute("create table item (id int primary key, name varchar(40), price int)");
    PreparedStatement insert = database.prepareStatement("insert into item values (?, 'name of the item', mod(?, 997))");
    for (int i = 0; i < rows; i++) {
      insert.setInt(1, i);
      insert.setInt(2, i * 31);
      insert.execute();
    }
    PreparedStatement query = database.prepareStatement("select name, price from item where id between ? and ? order by price");
    Random random = new Random(1);
    return () -> {
      for (int i = 0; i < 1000; i++) {
        int first = random.nextInt(rows);
        query.setInt(1, first);
        query.setInt(2, first + 100);
        try (ResultSet result = query.executeQuery()) {
          while (result.next()) Fixture.sink = result.getString(1);
        }
      }
    };
  }

  private static List<String> unpackSources(int files, String jdk, Path scratch) throws Exception {
    List<String> paths = new ArrayList<>();
    try (ZipFile sources = new ZipFile(jdk + "/src.zip")) {
      for (ZipEntry entry : Collections.list(sources.entries())) {
        if (!entry.getName().matches("java/(util|io|text|time)/.*\\.java") || files-- <= 0) continue;
        Path file = scratch.resolve(entry.getName());
        Files.createDirectories(file.getParent());
        try (InputStream text = sources.getInputStream(entry)) {
          Files.copy(text, file, java.nio.file.StandardCopyOption.REPLACE_EXISTING);
        }
        paths.add(file.toString());
      }
    }
    return paths;
  }

  private static Round javac(int files, String jdk, Path scratch) throws Exception {
    List<String> command = unpackSources(files, jdk, scratch);
    Collections.addAll(command, "-source", "8", "-target", "8", "-nowarn", "-proc:none", "-d", scratch.toString(),
        "-cp", Files.createDirectories(scratch.resolve("none")).toString(), "-bootclasspath", jdk + "/jre/lib/rt.jar");
    return () -> {
      ByteArrayOutputStream messages = new ByteArrayOutputStream();
      if (ToolProvider.getSystemJavaCompiler().run(null, null, messages, command.toArray(new String[0])) != 0) {
        throw new IllegalStateException(messages.toString());
      }
    };
  }

  private static Round ecj(int files, String jdk, Path scratch) throws Exception {
    unpackSources(files, jdk, scratch);
    String[] command = {"-8", "-nowarn", "-proc:none", "-d", "none", "-bootclasspath", jdk + "/jre/lib/rt.jar", scratch.resolve("java").toString()};
    Class<?> main = Class.forName("org.eclipse.jdt.internal.compiler.batch.Main");
    return () -> {
      PrintWriter out = new PrintWriter(new StringWriter());
      main.getMethod("compile", String[].class).invoke(
          main.getConstructor(PrintWriter.class, PrintWriter.class, boolean.class).newInstance(out, out, false), (Object) command);
    };
  }

  public static void main(String[] args) throws Exception {
    int size = Integer.parseInt(args[2]);
    Round round;
    switch (args[0]) {
      case "xalan": round = xalan(size); break;
      case "clojure": round = clojure(size); break;
      case "derby": round = derby(size); break;
      case "rhino": round = rhino(size); break;
      case "dom": round = dom(size); break;
      case "javac": round = javac(size, args[3], Paths.get(args[4], args[2])); break;
      default: round = ecj(size, args[3], Paths.get(args[4], args[2]));
    }
    for (int i = 0; i < Integer.parseInt(args[1]); i++) {
      round.run();
      if (i == 0) Fixture.ready();
    }
    Fixture.truth("mainThreadBytes", Fixture.threadAllocatedBytes());
  }
}
