package shop;

import java.io.IOException;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.http.client.methods.CloseableHttpResponse;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import stage.Stage;

/** Handlers that need no database. */
final class Reports {
  private final CloseableHttpClient http = HttpClients.custom().setMaxConnPerRoute(50).setMaxConnTotal(50).build();
  private final Object accounts = new Object();
  private final Object ledger = new Object();
  private Object[] retained;

  int fetchPartnerRates() throws IOException {
    try (CloseableHttpResponse rates = http.execute(new HttpGet(Stage.upstream("/never")))) {
      return rates.getStatusLine().getStatusCode();
    }
  }

  int transfer(boolean forward) throws InterruptedException {
    synchronized (forward ? accounts : ledger) {
      Thread.sleep(20);
      synchronized (forward ? ledger : accounts) {
        return 1;
      }
    }
  }

  /** Leaves a heap of 216 MiB nearly full of small live objects. */
  void fillHeap() {
    retained = new Object[5_200_000];
    for (int index = 0; index < retained.length; index++) retained[index] = new long[2];
  }

  int render() {
    for (int count = 0; count < 3000; count++) retained[ThreadLocalRandom.current().nextInt(retained.length)] = new long[2];
    return retained.length;
  }

  /** About 1 ms of CPU. */
  static int checksum() {
    int sum = 1;
    for (int step = 0; step < 700_000; step++) sum = sum * 31 + (sum >>> 7) + step;
    return sum;
  }
}
