package loops;

import io.netty.channel.EventLoop;
import io.netty.channel.nio.NioEventLoopGroup;
import java.io.IOException;
import java.nio.channels.Selector;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import stage.Stage;

/** A Netty loop does one kind of work again and again, beside a timer. The argument names the work. */
final class RepeatedWork {
  static final EventLoop loop = new NioEventLoopGroup(1).next();
  static final Object lock = new Object();
  static volatile Object kept;

  private RepeatedWork() {}

  static void onLoop(Stage.Work work) throws Exception {
    loop.submit(Stage.unchecked(work)).get();
  }

  static void compute(int milliseconds) {
    for (long end = System.nanoTime() + milliseconds * 1_000_000L; System.nanoTime() < end; ) Thread.onSpinWait();
  }

  static void sleeps() throws InterruptedException {
    Thread.sleep(200);
  }

  static void locks() {
    synchronized (lock) {
      kept = lock;
    }
  }

  static void contend() throws Exception {
    Future<?> waiter;
    synchronized (lock) {
      waiter = loop.submit(RepeatedWork::locks);
      Thread.sleep(200);
    }
    waiter.get();
  }

  static void nests() throws IOException {
    try (Selector other = Selector.open()) {
      other.select(200);
    }
  }

  static void drips() throws InterruptedException {
    for (int count = 0; count < 40; count++) Thread.sleep(8);
  }

  static void takeStep(int left, int milliseconds, CountDownLatch done) {
    if (left == 0) {
      done.countDown();
      return;
    }
    loop.execute(() -> {
      compute(milliseconds);
      takeStep(left - 1, milliseconds, done);
    });
  }

  static void runChains(int chains, int steps, int milliseconds) throws InterruptedException {
    CountDownLatch done = new CountDownLatch(chains);
    for (int count = 0; count < chains; count++) takeStep(steps, milliseconds, done);
    done.await();
  }

  static Stage.Work collecting() {
    Object[] live = new Object[3_000_000];
    for (int index = 0; index < live.length; index++) live[index] = new int[2];
    kept = live;
    return System::gc;
  }

  public static void main(String[] arguments) throws Exception {
    Stage.Work work = switch (arguments[0]) {
      case "idle" -> () -> Thread.sleep(300);
      case "sleep" -> () -> onLoop(RepeatedWork::sleeps);
      case "lock" -> RepeatedWork::contend;
      case "nested" -> () -> onLoop(RepeatedWork::nests);
      case "compute" -> () -> onLoop(() -> compute(400));
      case "drip" -> () -> onLoop(RepeatedWork::drips);
      case "yield" -> () -> runChains(1, 500, 1);
      case "crowd" -> () -> runChains(200, 2, 3);
      case "gc" -> collecting();
      default -> throw new IllegalArgumentException(arguments[0]);
    };
    loop.scheduleWithFixedDelay(() -> {}, 0, 10, TimeUnit.MILLISECONDS);
    work.run();
    System.out.println("ready");
    while (true) work.run();
  }
}
