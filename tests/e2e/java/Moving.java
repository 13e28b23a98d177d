import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Threads that stand still while the collector keeps moving their objects: {@code Moving SHAPE [HEAP]}. It prints
 * "stuck" once it has its shape. HEAP is "churn" for constant garbage, "full" for that and a full collection after
 * each round, and otherwise one collection.
 */
final class Moving {
  static final class Stock {}

  static final class Orders {}

  static final AtomicInteger ARRIVED = new AtomicInteger();
  static final List<Object> BALLAST = new ArrayList<>();
  static volatile Object[] garbage;

  private Moving() {}

  static void takeBoth(Object first, Object second) {
    synchronized (first) {
      for (ARRIVED.incrementAndGet(); ARRIVED.get() < 2; ) Thread.onSpinWait();
      synchronized (second) {
        ARRIVED.decrementAndGet();
      }
    }
  }

  /** Garbage between the objects that last gives a collector a reason to move them. */
  static void litter() {
    Object[] some = new Object[2000];
    for (int index = 0; index < some.length; index++) some[index] = new byte[500];
    garbage = some;
  }

  static Thread start(String name, Runnable body) {
    litter();
    return Thread.ofVirtual().name(new String(name.toCharArray())).start(body);
  }

  static void awaitIn(Thread thread, Thread.State state) throws InterruptedException {
    while (thread.getState() != state) Thread.sleep(1);
  }

  static void crossMonitors() throws InterruptedException {
    Object stock = new Stock();
    Object orders = new Orders();
    Thread picker = start("picker", () -> takeBoth(stock, orders));
    awaitIn(start("packer", () -> takeBoth(orders, stock)), Thread.State.BLOCKED);
    awaitIn(picker, Thread.State.BLOCKED);
  }

  static void waitInCrowd(int size) throws InterruptedException {
    CountDownLatch never = new CountDownLatch(1);
    ReentrantLock lock = new ReentrantLock();
    lock.lock();
    List<Thread> guests = new ArrayList<>();
    for (int count = 0; count < size; count++) {
      boolean locks = count % 100 == 0;
      guests.add(Thread.ofVirtual().name("guest-" + count).start(() -> {
        if (locks) lock.lock();
        try {
          never.await();
        } catch (InterruptedException end) {
          Thread.currentThread().interrupt();
        }
      }));
    }
    for (Thread guest : guests) awaitIn(guest, Thread.State.WAITING);
    BALLAST.add(never);
  }

  /** Threads start, contend for monitors, unmount while they own them, and end, without a pause. */
  static void bustle() {
    Object[] desks = {new Stock(), new Orders(), new Stock(), new Orders()};
    for (int count = 0; count < 400; count++) {
      Object desk = desks[count % desks.length];
      Thread.ofVirtual().name("clerk").start(() -> {
        for (; ; ) {
          synchronized (desk) {
            LockSupport.parkNanos(50_000);
          }
        }
      });
    }
    Thread.ofPlatform().daemon().start(() -> {
      for (; ; LockSupport.parkNanos(500_000)) {
        Thread.ofPlatform().daemon().start(() -> LockSupport.parkNanos(1_000_000));
        Thread.ofVirtual().start(() -> LockSupport.parkNanos(1_000_000));
      }
    });
  }

  static void churn(boolean fully) {
    for (; ; ) {
      for (int round = 0; round < 4; round++) litter();
      if (fully) System.gc();
      try {
        Thread.sleep(fully ? 5 : 15);
      } catch (InterruptedException end) {
        return;
      }
    }
  }

  public static void main(String[] arguments) throws Exception {
    if (arguments[0].equals("deadlock")) crossMonitors();
    if (arguments[0].equals("crowd")) waitInCrowd(20_000);
    if (arguments[0].equals("bustle")) bustle();
    String heap = arguments.length > 1 ? arguments[1] : "";
    litter();
    System.gc();
    if (!heap.isEmpty()) Thread.ofPlatform().name("churn").daemon().start(() -> churn(heap.equals("full")));
    System.out.println("stuck");
    System.in.read();
  }
}
