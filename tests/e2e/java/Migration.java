import java.util.concurrent.atomic.AtomicInteger;

/**
 * 200 frames deep, a thread waits for a monitor on one carrier, gets it on the other, and blocks there. It prints the
 * tids of both carriers, and the times before and after it blocked.
 */
final class Migration {
  static final Object LOCK = new Object();
  static volatile int left;
  static volatile int reached;

  private Migration() {}

  static void descend(int depth) throws Exception {
    if (depth > 0) {
      descend(depth - 1);
      return;
    }
    left = Support.osThreadId();
    synchronized (LOCK) {
      reached = Support.osThreadId();
      long before = System.nanoTime();
      Support.block(30_000);
      long after = System.nanoTime();
      System.out.println(left + " " + reached + " " + before + " " + after);
    }
  }

  public static void main(String[] arguments) throws Throwable {
    Support.handshake("ready");
    Thread mover;
    synchronized (LOCK) {
      mover = Support.virtual("mover", () -> descend(200));
      while (mover.getState() != Thread.State.BLOCKED) Thread.sleep(1);
      // One of the two is on the carrier that the mover left, and keeps it.
      AtomicInteger arrived = new AtomicInteger();
      for (int count = 0; count < 2; count++) {
        Support.virtual("squatter", () -> {
          boolean squats = Support.osThreadId() == left;
          arrived.incrementAndGet();
          while (arrived.get() < 2 || (squats && reached == 0)) Thread.onSpinWait();
        });
      }
      while (arrived.get() < 2) Thread.sleep(1);
    }
    mover.join();
    Support.handshake("done");
  }
}
