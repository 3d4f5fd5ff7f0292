import java.io.InputStream;
import java.io.PrintWriter;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.URL;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.locks.LockSupport;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import javax.servlet.http.HttpSession;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/**
 * Jetty on loopback with its own session store, and a client. Every request opens a session with a cart; the oldest
 * is closed when there are too many. With few sessions it is healthy, and with many they are promoted and then die.
 *
 * <p>Arguments: requests; sessions kept; optionally requests per second, which also prints each one's start and latency.
 */
public final class JettySessions {
  // The client makes up for a pause, but not for the time that the process was stopped.
  private static final long STOPPED_NANOS = 40000000;

  private static final class Shop extends HttpServlet {
    private final Queue<HttpSession> open = new ArrayDeque<>();
    private final int limit;

    Shop(int limit) {
      this.limit = limit;
    }

    @Override
    protected synchronized void doGet(HttpServletRequest request, HttpServletResponse response) throws java.io.IOException {
      HttpSession session = request.getSession();
      session.setAttribute("cart", new long[500]);
      open.add(session);
      if (open.size() > limit) open.remove().invalidate();
      StringBuilder page = new StringBuilder();
      for (int i = 0; i < 200; i++) page.append("<li>item ").append(i).append("</li>");
      response.getWriter().print(page);
    }
  }

  public static void main(String[] args) throws Exception {
    System.setProperty("org.eclipse.jetty.LEVEL", "WARN");
    Server server = new Server(new InetSocketAddress("127.0.0.1", 0));
    ServletContextHandler context = new ServletContextHandler(ServletContextHandler.SESSIONS);
    context.addServlet(new ServletHolder(new Shop(Integer.parseInt(args[1]))), "/");
    server.setHandler(context);
    server.start();
    Fixture.ready();

    URL url = server.getURI().toURL();
    long[] latencies = new long[Integer.parseInt(args[0])];
    long gap = args.length > 2 ? 1000000000L / Long.parseLong(args[2]) : 0;
    long[] starts = new long[gap == 0 ? 0 : latencies.length];
    byte[] buffer = new byte[8192];
    long due = System.nanoTime();
    for (int i = 0; i < latencies.length; i++) {
      LockSupport.parkNanos((due += gap) - System.nanoTime());
      long start = System.nanoTime();
      if (start - due > STOPPED_NANOS) due = start;
      try (InputStream body = ((HttpURLConnection) url.openConnection()).getInputStream()) {
        while (body.read(buffer) >= 0) {}
      }
      latencies[i] = System.nanoTime() - start;
      if (gap > 0) starts[i] = start;
    }
    server.stop();
    PrintWriter out = new PrintWriter(System.out);
    for (int i = 0; i < starts.length; i++) out.println(starts[i] + " " + latencies[i]);
    out.flush();
  }
}
