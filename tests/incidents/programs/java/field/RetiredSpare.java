package field;

import java.time.Duration;
import java.util.List;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.thread.ThreadPool;
import stage.Stage;

/** Jetty's selectors keep their carriers. JDK 21's spare carriers retire after 30 s, and are not replaced. */
final class RetiredSpare {
  static final int SELECTORS = 2;

  private RetiredSpare() {}

  static final class VirtualPool implements ThreadPool {
    @Override
    public void execute(Runnable task) {
      Thread.ofVirtual().name("jetty").start(task);
    }

    @Override
    public void join() {}

    @Override
    public int getThreads() {
      return 1;
    }

    @Override
    public int getIdleThreads() {
      return 1;
    }

    @Override
    public boolean isLowOnThreads() {
      return false;
    }
  }

  static long carriers() {
    return Thread.getAllStackTraces().keySet().stream().filter(thread -> thread.getName().startsWith("ForkJoinPool-1-")).count();
  }

  public static void main(String[] arguments) throws Exception {
    Server server = new Server(new VirtualPool());
    for (int count = 0; count < SELECTORS; count++) {
      ServerConnector connector = new ServerConnector(server, 0, 1);
      connector.setHost("127.0.0.1");
      server.addConnector(connector);
    }
    server.start();
    System.out.println("started");
    do {
      Thread.sleep(1000);
    } while (carriers() > SELECTORS);
    Thread tick = Stage.virtual("tick", () -> {});
    if (tick.join(Duration.ofSeconds(2))) {
      System.err.println("This JDK has replaced the spare carrier.");
      System.exit(1);
    }
    Stage.ready(List.of(tick));
  }
}
