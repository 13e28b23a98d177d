package field;

import java.util.concurrent.CountDownLatch;
import stage.Stage;

/** Two methods pin in one helper. The longer pin is over and hurt nobody; the other takes both carriers again and again. */
final class SharedHelper {
  private SharedHelper() {}

  static void query(long milliseconds) throws InterruptedException {
    Thread.sleep(milliseconds);
  }

  synchronized void checkout() throws InterruptedException {
    query(500);
  }

  synchronized void reserve() throws InterruptedException {
    query(700);
  }

  public static void main(String[] arguments) throws Exception {
    Stage.virtual("reserve", new SharedHelper()::reserve).join();
    CountDownLatch firstRound = new CountDownLatch(2);
    Stage.several(20, Thread.ofVirtual().name("checkout-", 0), () -> {
      for (; ; Thread.sleep(1)) {
        new SharedHelper().checkout();
        firstRound.countDown();
      }
    });
    firstRound.await();
    Stage.ready();
  }
}
