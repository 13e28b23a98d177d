import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** 2,000 native calls while the collector moves objects. Prints how many of them really slept. */
final class Churn {
  static volatile Object garbage;

  private Churn() {}

  public static void main(String[] arguments) throws Throwable {
    Support.block(0);
    Support.handshake("ready");
    Thread.ofPlatform().daemon().start(() -> {
      Object[] ring = new Object[200_000];
      for (int index = 0; ; index = (index + 1) % ring.length) garbage = ring[index] = new byte[200];
    });
    AtomicInteger slept = new AtomicInteger();
    List<Thread> threads = new ArrayList<>();
    for (int count = 0; count < 100; count++) {
      threads.add(Support.virtual("", () -> {
        Thread.currentThread().setName("vt-" + Thread.currentThread().threadId());
        for (int call = 0; call < 20; call++) {
          if (call % 2 == 0) Thread.sleep(10);
          if (Support.block(call % 4 == 0 ? 1 : 1000)) slept.incrementAndGet();
        }
      }));
    }
    for (Thread thread : threads) thread.join();
    Support.handshake("SLEPT " + slept + " done");
  }
}
