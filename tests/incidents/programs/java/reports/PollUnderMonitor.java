package reports;

import stage.Stage;

/** Main has a monitor while it polls for the end of a thread that needs that monitor. */
final class PollUnderMonitor {
  static volatile boolean shouldStop;
  static volatile boolean isRefreshing = true;
  static int version;

  private PollUnderMonitor() {}

  static synchronized void refresh() {
    version++;
  }

  static void refreshUntilStopped() throws InterruptedException {
    do {
      Thread.sleep(500);
      refresh();
    } while (!shouldStop);
    isRefreshing = false;
  }

  static synchronized void stopRefreshing() throws InterruptedException {
    shouldStop = true;
    System.out.println("ready");
    while (isRefreshing) Thread.sleep(100);
  }

  public static void main(String[] arguments) throws InterruptedException {
    Stage.platform("refresher", PollUnderMonitor::refreshUntilStopped);
    stopRefreshing();
  }
}
