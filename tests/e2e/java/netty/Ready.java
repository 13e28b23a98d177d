import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** For JDK 17, on which Support does not compile. */
final class Ready {
  private Ready() {}

  /** As in tests/support/quiet.h. */
  static void awaitQuiet() throws IOException, InterruptedException {
    String own = Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName().toString();
    while (!(areAsleepBut(own) && areAsleepBut(own) && areAsleepBut(own))) Thread.sleep(1);
  }

  private static boolean areAsleepBut(String own) {
    try {
      for (File thread : new File("/proc/self/task").listFiles()) {
        if (!thread.getName().equals(own) && !Files.readString(thread.toPath().resolve("stat")).contains(") S ")) return false;
      }
      return true;
    } catch (IOException hasJustEnded) {
      return false;
    }
  }
}
