import java.util.*;
import java.util.concurrent.*;
import org.apache.tomcat.util.threads.TaskQueue;
import org.apache.tomcat.util.threads.TaskThreadFactory;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jboss.threads.EnhancedQueueExecutor;
import org.quartz.simpl.SimpleThreadPool;

/** Each executor with one worker has done two tasks, hangs in the third, and has three more in its queue. */
public class Queues {
  static void jam(String name, Executor executor) {
    executor.execute(() -> {});
    executor.execute(() -> {});
    executor.execute(Cast::hang);
    Cast.in(name, "hang");
    for (int task = 0; task < 3; task++) executor.execute(() -> {});
  }

  static void jam(String name, BlockingQueue<Runnable> queue) {
    jam(name, new ThreadPoolExecutor(1, 1, 0, TimeUnit.DAYS, queue, Cast.named(name)));
  }

  static TimerTask timed(Runnable job) {
    return new TimerTask() {
      public void run() {
        job.run();
      }
    };
  }

  static void jamTimers() {
    ScheduledExecutorService scheduled = Executors.newScheduledThreadPool(1, Cast.named("scheduled"));
    for (int task = 0; task < 5; task++) scheduled.schedule(() -> {}, 1, TimeUnit.HOURS);
    jam("scheduled", scheduled);
    scheduled.submit(() -> {}).cancel(false);
    Executors.newScheduledThreadPool(1, Cast.named("early")).schedule(() -> {}, 1, TimeUnit.HOURS);
    Timer timer = new Timer("timer");
    timer.schedule(timed(Cast::hang), 0);
    Cast.in("timer", "hang");
    timer.schedule(timed(() -> {}), 3_600_000);
    timer.schedule(timed(() -> {}), new Date(System.currentTimeMillis() - 600_000));
  }

  static void jamServers() throws Exception {
    jam("tomcat", new org.apache.tomcat.util.threads.ThreadPoolExecutor(1, 1, 0, TimeUnit.DAYS, new TaskQueue(),
        new TaskThreadFactory("tomcat", true, Thread.NORM_PRIORITY)));
    QueuedThreadPool jetty = new QueuedThreadPool(1, 1, 60_000, 0, null, null, Cast.named("jetty"));
    jetty.start();
    jam("jetty", jetty);
  }

  static void leaveIdle() throws Exception {
    QueuedThreadPool jetty = new QueuedThreadPool(1, 1, 60_000, 0, null, null, Cast.named("idle jetty"));
    jetty.start();
    Cast.in("idle jetty", "poll");
    new EnhancedQueueExecutor.Builder().setRegisterMBean(false).setThreadFactory(Cast.named("idle jboss")).build().execute(() -> {});
    Cast.in("idle jboss", "park");
    SimpleThreadPool quartz = new SimpleThreadPool(1, Thread.NORM_PRIORITY);
    quartz.setThreadNamePrefix("idle quartz");
    quartz.initialize();
    Cast.in("idle quartz", "wait");
    Executors.newCachedThreadPool(Cast.named("idle cached")).execute(() -> {});
    Cast.in("idle cached", "poll");
  }

  public static void main(String[] arguments) throws Exception {
    jam("linked", new LinkedBlockingQueue<>());
    jam("deque", new LinkedBlockingDeque<>());
    jam("array", new ArrayBlockingQueue<>(9));
    jam("transfer", new LinkedTransferQueue<>());
    jam("priority", new PriorityBlockingQueue<>(1, Comparator.comparing(task -> task.toString().isEmpty())));
    jam("deep", Executors.newFixedThreadPool(1, worker -> new Thread("deep") {
      public void run() {
        worker.run();
      }
    }));
    jam("ForkJoinPool", new ForkJoinPool(1));
    jamTimers();
    jamServers();
    leaveIdle();
    System.out.println("ready");
    System.in.read();
    System.gc();
    System.out.println("collected");
    Cast.hang();
  }
}
