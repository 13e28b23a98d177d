package field;

import com.zaxxer.hikari.util.ConcurrentBag;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import stage.Stage;

/** Threads that return a connection to HikariCP keep yielding, for a borrower that is not yet at the hand-off. */
final class YieldStorm {
  static final ConcurrentBag<Entry> bag = new ConcurrentBag<>(waiting -> LockSupport.parkNanos(TimeUnit.HOURS.toNanos(1)));
  static final AtomicInteger returning = new AtomicInteger();

  private YieldStorm() {}

  static final class Entry implements ConcurrentBag.IConcurrentBagEntry {
    private final AtomicInteger state = new AtomicInteger();

    @Override
    public boolean compareAndSet(int from, int to) {
      return state.compareAndSet(from, to);
    }

    @Override
    public void setState(int to) {
      state.set(to);
    }

    @Override
    public int getState() {
      return state.get();
    }
  }

  static void giveBack(Entry entry) {
    returning.incrementAndGet();
    bag.requite(entry);
  }

  public static void main(String[] arguments) throws Exception {
    List<Entry> taken = new ArrayList<>();
    while (taken.size() < 40) {
      bag.add(new Entry());
      taken.add(bag.borrow(1, TimeUnit.SECONDS));
    }
    Stage.awaitState(Thread.State.TIMED_WAITING, Stage.virtual("late-borrower", () -> bag.borrow(2, TimeUnit.HOURS)));
    for (Entry entry : taken) Stage.virtual("committer", () -> giveBack(entry));
    Stage.await(() -> returning.get() == taken.size());
    Stage.ready();
  }
}
