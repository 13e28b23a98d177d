package reports;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import stage.Stage;
import stage.Web;

/** A full executor drops tasks in silence, so their futures never complete. */
final class DiscardedTask {
  static final ExecutorService queries = new ThreadPoolExecutor(
      2, 2, 0, TimeUnit.SECONDS, new SynchronousQueue<>(), new ThreadPoolExecutor.DiscardPolicy());

  private DiscardedTask() {}

  static String execute() throws InterruptedException {
    Thread.sleep(1000);
    return "rows";
  }

  static String query() throws InterruptedException, ExecutionException {
    return queries.submit(DiscardedTask::execute).get();
  }

  public static void main(String[] arguments) throws Exception {
    Web.serve(request -> query());
    Stage.stay();
  }
}
