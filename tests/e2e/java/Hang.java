import java.util.concurrent.CountDownLatch;

/** One thread holds a monitor and another waits for it, both pinned, until the input has a line. */
final class Hang {
  static final class Lock {}

  private Hang() {}

  public static void main(String[] arguments) throws Throwable {
    Lock lock = new Lock();
    CountDownLatch release = new CountDownLatch(1);
    Thread holder = Support.virtual("holder", () -> Support.callBack(() -> {
      synchronized (lock) {
        release.await();
      }
    }));
    while (holder.getState() != Thread.State.WAITING) Thread.sleep(1);
    Support.repeatMissedWakeUps();
    Thread victim = Support.virtual("victim", () -> Support.callBack(() -> {
      synchronized (lock) {
        lock.notify();
      }
    }));
    while (victim.getState() != Thread.State.BLOCKED) Thread.sleep(1);
    Support.handshake("pinned");
    release.countDown();
    victim.join();
    Support.handshake("done");
  }
}
