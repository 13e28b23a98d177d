package reports;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import stage.Stage;

/** A task closes a store, which waits for the end of the executor that runs that task. */
final class CloseFromOwnTask {
  static final ExecutorService background = Executors.newFixedThreadPool(2);

  private CloseFromOwnTask() {}

  static void closeStore() throws InterruptedException {
    background.shutdown();
    background.awaitTermination(Long.MAX_VALUE, TimeUnit.NANOSECONDS);
  }

  static void finishImport() throws InterruptedException {
    System.out.println("ready");
    closeStore();
  }

  public static void main(String[] arguments) {
    background.execute(Stage.unchecked(CloseFromOwnTask::finishImport));
  }
}
