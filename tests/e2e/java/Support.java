import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

/** What the Java targets share. */
@SuppressWarnings("restricted")
final class Support {
  static {
    System.load(System.getProperty("natives"));
  }

  private Support() {}

  interface Body {
    void run() throws Throwable;
  }

  static native boolean block(int microseconds);

  /** Sleeps that many times in one call, and computes in between. */
  static native void blockRepeatedly(int times, int microseconds, int computedMicroseconds);

  static native void awaitInput(int port);

  static native void callBack(Body body);

  static native void distract(int tid);

  private static native void wakeIdleWorker(ForkJoinPool pool);

  private static native boolean areOthersAsleep();

  static Runnable unchecked(Body body) {
    return () -> {
      try {
        body.run();
      } catch (Throwable failure) {
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
      }
    };
  }

  static Thread virtual(String name, Body body) {
    return Thread.ofVirtual().name(name).start(unchecked(body));
  }

  static int osThreadId() throws IOException {
    return Integer.parseInt(Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName().toString());
  }

  static Stream<ForkJoinWorkerThread> carriers() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getClass().getSimpleName().equals("CarrierThread"))
        .map(ForkJoinWorkerThread.class::cast);
  }

  /** The scheduler of virtual threads, once one has run. */
  static ForkJoinPool scheduler() {
    return carriers().findAny().orElseThrow().getPool();
  }

  /**
   * JDK 21 wakes no carrier for a thread that becomes runnable just as one goes idle, and leaves it to the active
   * ones. A program that holds those for good needs this, or now and then never gets its shape.
   */
  static void repeatMissedWakeUps() {
    ForkJoinPool pool = scheduler();
    Thread.ofPlatform().name("waker").daemon().start(unchecked(() -> {
      for (; ; Thread.sleep(20)) {
        if (pool.hasQueuedSubmissions() || pool.getQueuedTaskCount() > 0) wakeIdleWorker(pool);
      }
    }));
  }

  static void await(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) Thread.sleep(1);
  }

  /** Returns once all that was started has got as far as it can, unless a timer lets it go on. */
  static void awaitQuiet() throws InterruptedException {
    await(Support::areOthersAsleep);
  }

  /** For a state that threads also pass through on their way. */
  static void awaitQuiet(BooleanSupplier condition) throws InterruptedException {
    await(() -> condition.getAsBoolean() && areOthersAsleep() && condition.getAsBoolean());
  }

  /** Tells the test that it has come this far, and waits for a line or the end of the input. */
  static void handshake(String word) throws IOException {
    System.out.println(word);
    System.in.read();
  }

  /** Runs the body under JFR, and prints "JFR thread nanoseconds frame..." for each pin that JFR saw. */
  static void underJfr(Body body) throws Throwable {
    Path file = Files.createTempFile("pins", ".jfr");
    try (Recording recording = new Recording()) {
      recording.enable("jdk.VirtualThreadPinned").withThreshold(Duration.ofMillis(20)).withStackTrace();
      recording.start();
      body.run();
      recording.dump(file);
      for (RecordedEvent pin : RecordingFile.readAllEvents(file)) {
        String frames = pin.getStackTrace().getFrames().stream()
            .filter(frame -> !frame.getMethod().isHidden() && !frame.getMethod().getType().getName().contains("."))
            .map(frame -> frame.getMethod().getType().getName() + "." + frame.getMethod().getName())
            .collect(Collectors.joining(" "));
        System.out.println("JFR " + pin.getThread().getJavaName() + " " + pin.getDuration().toNanos() + " " + frames);
      }
    } finally {
      Files.delete(file);
    }
  }
}
