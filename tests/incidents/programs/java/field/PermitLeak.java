package field;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.channels.Selector;
import java.util.concurrent.Semaphore;
import stage.Stage;

/** Permits leak on an error path, while three selectors keep carriers and harm nobody. */
final class PermitLeak {
  static final Semaphore active = new Semaphore(5);

  private PermitLeak() {}

  static void selectForever() throws IOException {
    try (Selector selector = Selector.open()) {
      while (true) selector.select();
    }
  }

  static boolean admit(byte[] body) {
    active.acquireUninterruptibly();
    try {
      new DataInputStream(new ByteArrayInputStream(body)).readInt();
      active.release();
      return true;
    } catch (IOException cutShort) {
      return false;
    }
  }

  public static void main(String[] arguments) throws Exception {
    Stage.several(3, Thread.ofVirtual().name("selector-", 0), PermitLeak::selectForever);
    while (active.availablePermits() > 0) Stage.virtual("faulty", () -> admit(new byte[1])).join();
    Stage.ready(Stage.awaitState(Thread.State.WAITING,
        Stage.several(200, Thread.ofVirtual().name("request-", 0), () -> admit(new byte[4]))));
  }
}
