package reports;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import stage.Stage;
import stage.Web;

/** A pool counts as started though its settings were refused, so no thread ever makes a connection. */
final class CreatorNeverStarted {
  static final Lock lock = new ReentrantLock();
  static final Condition notEmpty = lock.newCondition();
  static final Queue<Object> idle = new ArrayDeque<>();
  static boolean isStarted;

  private CreatorNeverStarted() {}

  static Object takeConnection() throws InterruptedException {
    lock.lock();
    try {
      if (!isStarted) {
        isStarted = true;
        throw new IllegalArgumentException("the least size is above the greatest");
      }
      while (idle.isEmpty()) notEmpty.await();
      return idle.remove();
    } finally {
      lock.unlock();
    }
  }

  static Object findUser() throws InterruptedException {
    try {
      return takeConnection();
    } catch (IllegalArgumentException refused) {
      return "try again";
    }
  }

  public static void main(String[] arguments) throws Exception {
    Web.serve(request -> findUser());
    Stage.stay();
  }
}
