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
import java.util.Collections;
import java.util.Random;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import javax.xml.transform.Templates;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;

/**
 * Drives programs that others wrote, from the class path.
 *
 * <p>Arguments: xalan, clojure, derby or ecj; the number of rounds; the size of each round's data. For ecj, the
 * size is a number of source files, and a JDK 8's folder and a scratch folder follow.
 */
public final class RealPrograms {
  private static final String SORT = "<xsl:stylesheet version='1.0' xmlns:xsl='http://www.w3.org/1999/XSL/Transform'>"
      + "<xsl:template match='/'><out><xsl:for-each select='//order'><xsl:sort select='customer'/>"
      + "<row id='{@id}'><xsl:value-of select='concat(customer, \":\", total * 2)'/></row>"
      + "</xsl:for-each></out></xsl:template></xsl:stylesheet>";

  private interface Round {
    void run() throws Exception;
  }

  private static Round xalan(int orders) throws Exception {
    Random random = new Random(1);
    StringBuilder xml = new StringBuilder("<orders>");
    for (int i = 0; i < orders; i++) {
      xml.append("<order id='" + i + "'><customer>c" + random.nextInt(1000000) + "</customer><total>" + random.nextInt(999) + "</total></order>");
    }
    String document = xml.append("</orders>").toString();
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

  private static Round ecj(int files, String jdk, Path scratch) throws Exception {
    try (ZipFile sources = new ZipFile(jdk + "/src.zip")) {
      for (ZipEntry entry : Collections.list(sources.entries())) {
        if (!entry.getName().matches("java/(util|io|text|time)/.*\\.java") || files-- <= 0) continue;
        Path file = scratch.resolve(entry.getName());
        Files.createDirectories(file.getParent());
        try (InputStream text = sources.getInputStream(entry)) {
          Files.copy(text, file, java.nio.file.StandardCopyOption.REPLACE_EXISTING);
        }
      }
    }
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
      default: round = ecj(size, args[3], Paths.get(args[4]));
    }
    for (int i = 0; i < Integer.parseInt(args[1]); i++) {
      round.run();
      if (i == 0) Fixture.ready();
    }
    Fixture.truth("mainThreadBytes", Fixture.threadAllocatedBytes());
  }
}
