package field;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;
import stage.Stage;

/** The JVM holds a class loader's monitor for a thread that waits for a lock, whose holder has no carrier. */
final class LoaderConvoy {
  static final ReentrantLock jarLock = new ReentrantLock();
  static final CountDownLatch diskDone = new CountDownLatch(1);
  static final AppLoader loader = new AppLoader();

  private LoaderConvoy() {}

  static final class AppLoader extends ClassLoader {
    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      jarLock.lock();
      jarLock.unlock();
      throw new ClassNotFoundException(name);
    }

    void readResource() throws InterruptedException {
      jarLock.lock();
      try {
        diskDone.await();
      } finally {
        jarLock.unlock();
      }
    }
  }

  static Class<?> deserialize(String type) {
    try {
      return Class.forName(type, false, loader);
    } catch (ClassNotFoundException absent) {
      return null;
    }
  }

  public static void main(String[] arguments) throws Exception {
    deserialize("app.Warm");
    Stage.awaitState(Thread.State.WAITING, Stage.virtual("resource-reader", loader::readResource));
    Stage.awaitState(Thread.State.WAITING, Stage.virtual("first-request", () -> deserialize("app.Order")));
    Stage.awaitState(Thread.State.BLOCKED, Stage.virtual("second-request", () -> deserialize("app.Invoice")));
    Stage.awaitState(Thread.State.BLOCKED, Stage.several(52, Thread.ofPlatform().name("poller-", 0), () -> deserialize("app.Record")));
    diskDone.countDown();
    Stage.ready();
  }
}
