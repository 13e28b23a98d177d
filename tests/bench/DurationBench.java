/** Pins 50 times under JFR, whose durations scripts/bench/jvm.sh sets against ours. For JDK 21. */
final class DurationBench {
  private DurationBench() {}

  private static void pin() throws InterruptedException {
    synchronized (Thread.currentThread()) {
      Thread.sleep(25);
    }
  }

  public static void main(String[] arguments) throws Throwable {
    Support.underJfr(() -> {
      for (int count = 0; count <= 50; count++) Support.virtual(count == 0 ? "rehearsal" : "pin-" + count, DurationBench::pin).join();
    });
  }
}
