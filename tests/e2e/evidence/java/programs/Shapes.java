import java.util.List;
import java.util.concurrent.*;

/** Each thread's name has the shape of the call in which it waits. */
public class Shapes {
  static final BlockingQueue<Object> queue = new LinkedBlockingQueue<>();
  static final Semaphore permits = new Semaphore(0), others = new Semaphore(0);
  static final CountDownLatch never = new CountDownLatch(1);
  static volatile boolean running = true;
  static long total;
  final BlockingQueue<Object> own = new LinkedBlockingQueue<>();

  static void work(Object item) {}

  static Future<Object> send(Object item) {
    return new CompletableFuture<>();
  }

  static Object returned() throws Exception {
    return (String) queue.take();
  }

  @Deprecated
  static <T> Object returnedThroughFinally(T unused) throws InterruptedException, ExecutionException {
    try {
      return queue.take();
    } finally {
      work(null);
    }
  }

  static Object uninterruptibly() {
    while (true) {
      try {
        return queue.take();
      } catch (InterruptedException e) {
        work(e);
      }
    }
  }

  void borrow() throws Exception {
    Object item = own.poll(1, TimeUnit.DAYS);
    work(item);
    own.offer(item, total++, TimeUnit.DAYS);
  }

  static void descend(int levels) throws Exception {
    if (levels == 0) never.await();
    descend(levels - 1);
  }

  public static void main(String[] arguments) throws Exception {
    Cast.waiting("deep", () -> descend(60));
    Cast.waiting("alone:", () -> never.await());
    Cast.waiting("dropped: on", () -> { queue.take(); work(null); });
    Cast.waiting("returned:", () -> returned());
    Cast.waiting("finally: on", () -> returnedThroughFinally(null));
    Cast.waiting("uninterruptible: loop ends", () -> uninterruptibly());
    Cast.waiting("serves: loop more result", () -> { while (true) work(queue.take()); });
    Cast.waiting("stoppable: loop ends more on result", () -> {
      while (running) work("item " + queue.take());
      work(null);
    });
    Cast.waiting("primed: loop ends more result", () -> {
      for (Object item = queue.take(); item != null; item = queue.take()) work(item);
    });
    Cast.waiting("stop marker: on result", () -> {
      Object item = queue.take();
      if (item == null) queue.offer("stop");
    });
    Cast.waiting("bottom test: loop ends", () -> { do never.await(); while (running); });
    Cast.waiting("continue: loop more result", () -> {
      while (true) {
        Object item = queue.poll(1, TimeUnit.DAYS);
        if (item == null) continue;
        work(item);
      }
    });
    Cast.waiting("break: loop ends more result", () -> {
      while (true) {
        Object item = queue.take();
        if (item == null) break;
        work(item);
      }
    });
    Cast.waiting("switch: loop ends more result", () -> {
      while (true) {
        switch ((Integer) queue.take()) {
          case 1: case 2: case 3: work(null); break;
          case 4: return;
          default:
        }
      }
    });
    Cast.waiting("handler leaves: loop more result", () -> {
      while (true) {
        try {
          work(queue.take());
        } catch (InterruptedException e) {
          if (!running) break;
        }
      }
    });
    Cast.waiting("test throws: loop", () -> {
      while (true) {
        if (!running) throw new IllegalStateException("stopped");
        never.await();
      }
    });
    Cast.waiting("retries: loop ends more", () -> {
      while (true) {
        try {
          Integer.parseInt("");
          return;
        } catch (NumberFormatException e) {
          never.await();
        }
      }
    });
    Cast.waiting("guard: loop ends outer on", () -> {
      Object lock = new Object();
      while (true) {
        synchronized (lock) {
          while (running) lock.wait();
        }
        work(null);
      }
    });
    Cast.waiting("after a loop:", () -> {
      for (int round = 0; round < 3; round++) work(null);
      never.await();
    });
    Cast.waiting("iterated: loop ends more item", () -> { for (Future<Object> each : List.of(send(1))) each.get(); });
    Cast.waiting("array: loop ends item", () -> { for (Future<?> each : new Future<?>[] {send(1)}) each.get(); });
    Cast.waiting("derived: loop more item", () -> {
      while (true) {
        Object fetched = send(1);
        Future<?> reply = (Future<?>) fetched;
        reply.get();
      }
    });
    Cast.waiting("last round's: loop more", () -> {
      Future<?> reply = send(1);
      while (true) {
        reply.get();
        reply = send(2);
      }
    });
    Cast.waiting("deadline: loop result", () -> {
      while (true) {
        long left = Long.MAX_VALUE / 2 - System.nanoTime();
        running = queue.poll(left, TimeUnit.NANOSECONDS) != null;
      }
    });
    Cast.waiting("outer item: loop ends outer on outer_item", () -> {
      while (true) {
        Future<?> reply = send(1);
        while (running) reply.get();
      }
    });
    Cast.waiting("permit: on back", () -> {
      permits.acquire(2);
      try {
        work(null);
      } finally {
        permits.release(2);
      }
    });
    Cast.waiting("other permit: on", () -> { permits.acquire(); others.release(); });
    Cast.waiting("field's queue: on result back", () -> new Shapes().borrow());
    Cast.waiting("other branch:", () -> { if (running) permits.acquire(); else permits.release(); });
    Cast.waiting("released before: loop more", () -> {
      while (true) {
        others.release(0);
        others.acquire();
      }
    });
    Cast.ready();
  }
}
