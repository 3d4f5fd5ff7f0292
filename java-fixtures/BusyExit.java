/** Exits, and a little later starts to make garbage on a daemon thread. Only an exit that is held up meets a GC. */
public final class BusyExit {
  private BusyExit() {}

  public static void main(String[] args) {
    Thread daemon = new Thread(() -> {
      Fixture.sleep(300);
      while (true) Fixture.garbage(Fixture.MB);
    });
    daemon.setDaemon(true);
    daemon.start();
    if (args[0].equals("exit")) System.exit(0);
  }
}
