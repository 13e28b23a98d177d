package servers;

import java.io.IOException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.http.client.methods.CloseableHttpResponse;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.util.EntityUtils;
import stage.Stage;
import stage.Web;

/** A recurring job has no read timeout, and its scheduler has one thread. The server goes silent after five answers. */
final class SilentUpstreamJob {
  static final CloseableHttpClient http = HttpClients.createDefault();
  static final AtomicLong fetches = new AtomicLong();
  static final AtomicLong jobsRun = new AtomicLong();

  private SilentUpstreamJob() {}

  static void fetchStatus() throws IOException {
    String path = fetches.incrementAndGet() <= 5 ? "/0.01" : "/never";
    try (CloseableHttpResponse response = http.execute(new HttpGet(Stage.upstream(path)))) {
      EntityUtils.consume(response.getEntity());
    }
  }

  public static void main(String[] arguments) throws Exception {
    Web.serve(request -> "up");
    ScheduledExecutorService scheduler = Executors.newScheduledThreadPool(1, Thread.ofPlatform().name("scheduling-", 1).factory());
    scheduler.scheduleWithFixedDelay(Stage.unchecked(SilentUpstreamJob::fetchStatus), 0, 200, TimeUnit.MILLISECONDS);
    for (int period : new int[] {250, 500, 1000}) scheduler.scheduleAtFixedRate(jobsRun::incrementAndGet, 0, period, TimeUnit.MILLISECONDS);
    Stage.await(() -> fetches.get() > 5);
    Stage.reportStall(jobsRun);
  }
}
