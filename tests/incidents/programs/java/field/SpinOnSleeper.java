package field;

import java.util.concurrent.CountDownLatch;
import stage.Stage;

/** A thread spins on the only carrier, for a flag that another thread would set if it had a carrier. */
final class SpinOnSleeper {
  static final CountDownLatch isSpinning = new CountDownLatch(1);
  static volatile boolean flag;

  private SpinOnSleeper() {}

  static void setLater() throws InterruptedException {
    isSpinning.await();
    flag = true;
  }

  static void awaitFlag() {
    isSpinning.countDown();
    while (!flag) Thread.onSpinWait();
  }

  public static void main(String[] arguments) throws Exception {
    Thread setter = Stage.virtual("setter", SpinOnSleeper::setLater);
    Stage.awaitState(Thread.State.WAITING, setter);
    Stage.virtual("spinner", SpinOnSleeper::awaitFlag);
    Stage.awaitState(Thread.State.RUNNABLE, setter);
    Stage.ready();
  }
}
