package field;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import stage.Stage;

/** Two threads take two monitors in opposite orders. Collections run all the while. */
final class LockOrder {
  static final class Account {}

  static final class Ledger {}

  static final Account account = new Account();
  static final Ledger ledger = new Ledger();
  static final AtomicInteger holding = new AtomicInteger();

  private LockOrder() {}

  static void awaitOther() {
    for (holding.incrementAndGet(); holding.get() < 2; ) Thread.yield();
  }

  static void transfer() {
    synchronized (account) {
      awaitOther();
      synchronized (ledger) {
        holding.decrementAndGet();
      }
    }
  }

  static void reconcile() {
    synchronized (ledger) {
      awaitOther();
      synchronized (account) {
        holding.decrementAndGet();
      }
    }
  }

  static void makeGarbage() throws InterruptedException {
    for (Object[] recent = new Object[20_000]; ; Thread.sleep(20)) {
      for (int index = 0; index < recent.length; index++) recent[index] = new byte[200];
    }
  }

  public static void main(String[] arguments) throws Exception {
    Stage.awaitState(Thread.State.BLOCKED,
        List.of(Stage.virtual("transfer", LockOrder::transfer), Stage.virtual("reconcile", LockOrder::reconcile)));
    System.gc();
    Stage.platform("allocator", LockOrder::makeGarbage);
    Stage.ready();
  }
}
