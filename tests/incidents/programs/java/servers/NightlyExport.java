package servers;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.CloseableHttpResponse;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.util.EntityUtils;
import stage.Stage;

/** A batch job exports 200 partitions, four at a time. Each is one query that takes the warehouse 4 to 7 s. */
final class NightlyExport {
  static final CloseableHttpClient http = HttpClients.custom()
      .setMaxConnPerRoute(4)
      .setDefaultRequestConfig(RequestConfig.custom().setSocketTimeout(120_000).build())
      .build();
  static final AtomicLong begun = new AtomicLong();

  private NightlyExport() {}

  static int exportPartition(int partition) throws IOException {
    begun.incrementAndGet();
    try (CloseableHttpResponse rows = http.execute(new HttpGet(Stage.upstream("/" + (4 + partition * 1.237 % 3))))) {
      return EntityUtils.toByteArray(rows.getEntity()).length;
    }
  }

  static void runJob() throws InterruptedException {
    List<Callable<Integer>> partitions =
        IntStream.range(0, 200).<Callable<Integer>>mapToObj(partition -> () -> exportPartition(partition)).toList();
    Executors.newFixedThreadPool(4, Thread.ofPlatform().name("export-", 0).factory()).invokeAll(partitions);
  }

  public static void main(String[] arguments) throws Exception {
    Thread job = Stage.platform("job", NightlyExport::runJob);
    Stage.await(() -> begun.get() >= 4);
    Stage.ready(List.of(job));
  }
}
