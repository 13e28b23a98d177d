package reports;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import stage.Stage;
import stage.Web;

/** A cache fills a missing entry while it still has the read lock. */
final class LockUpgrade {
  static final ReadWriteLock lock = new ReentrantReadWriteLock();
  static final Map<String, Integer> prices = new HashMap<>(Map.of("/known", 7));

  private LockUpgrade() {}

  static int remember(String item) {
    lock.writeLock().lock();
    try {
      prices.put(item, item.length());
      return item.length();
    } finally {
      lock.writeLock().unlock();
    }
  }

  static int priceOf(String item) {
    lock.readLock().lock();
    try {
      return prices.containsKey(item) ? prices.get(item) : remember(item);
    } finally {
      lock.readLock().unlock();
    }
  }

  public static void main(String[] arguments) throws Exception {
    Web.serve(request -> priceOf(request.getRequestURI()));
    Stage.stay();
  }
}
