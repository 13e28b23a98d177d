package field;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import stage.Stage;

/** A thread holds a monitor across its wait for a future, whose thread needs that monitor. */
final class MonitorAndFuture {
  private volatile Thread heavy;

  synchronized void query() {}

  synchronized void inTransaction() {
    CompletableFuture.runAsync(this::query, task -> heavy = Thread.ofPlatform().name("heavy").start(task)).join();
  }

  public static void main(String[] arguments) throws Exception {
    MonitorAndFuture session = new MonitorAndFuture();
    Thread request = Stage.virtual("request", session::inTransaction);
    Stage.await(() -> session.heavy != null && session.heavy.getState() == Thread.State.BLOCKED);
    Stage.ready(Stage.awaitState(Thread.State.WAITING, List.of(request)));
  }
}
