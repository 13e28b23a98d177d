import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Collectors;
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

  static native void awaitInput(int port);

  static native void callBack(Body body);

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
