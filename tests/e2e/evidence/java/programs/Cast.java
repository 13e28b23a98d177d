import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Starts the threads of a test, and tells when they are in place. */
final class Cast {
  interface Part {
    void play() throws Exception;
  }

  static Thread start(String name, Part part) {
    Thread thread = new Thread(task(part), name);
    thread.start();
    return thread;
  }

  /** Returns once the thread waits. */
  static void waiting(String name, Part part) {
    Thread thread = start(name, part);
    until(() -> waits(thread));
  }

  static boolean waits(Thread thread) {
    return thread.getState() == Thread.State.WAITING || thread.getState() == Thread.State.TIMED_WAITING;
  }

  /** Returns once some thread of that name is in that method, and waits unless the method is native. */
  static void in(String name, String method) {
    until(() -> Thread.getAllStackTraces().entrySet().stream().anyMatch(entry -> {
      List<String> methods = new ArrayList<>();
      for (StackTraceElement frame : entry.getValue()) methods.add(frame.getMethodName());
      return entry.getKey().getName().startsWith(name) && methods.contains(method) && entry.getValue()[0].isNativeMethod()
          && (waits(entry.getKey()) || methods.get(0).equals(method));
    }));
  }

  static Runnable task(Part part) {
    return () -> {
      try {
        part.play();
      } catch (Exception failure) {
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
      }
    };
  }

  /** It wraps each worker, as many factories do. */
  static ThreadFactory named(String name) {
    return worker -> new Thread(() -> worker.run(), name);
  }

  static void until(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) LockSupport.parkNanos(2_000_000);
  }

  static void hang() {
    while (true) LockSupport.park();
  }

  static void ready() throws Exception {
    System.out.println("ready");
    System.in.read();
    Runtime.getRuntime().halt(0);
  }
}
