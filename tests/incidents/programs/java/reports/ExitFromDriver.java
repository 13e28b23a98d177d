package reports;

import stage.Stage;

/** A thread calls System.exit, and a shutdown hook waits for that thread to end. */
final class ExitFromDriver {
  private ExitFromDriver() {}

  static void onDisconnect() {
    System.exit(1);
  }

  static void stopDriver(Thread driver) throws InterruptedException {
    System.out.println("ready");
    driver.join();
  }

  public static void main(String[] arguments) {
    Thread driver = new Thread(ExitFromDriver::onDisconnect, "driver");
    Runtime.getRuntime().addShutdownHook(new Thread(Stage.unchecked(() -> stopDriver(driver)), "stopper"));
    driver.start();
  }
}
