import java.lang.management.ManagementFactory;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Pattern;

public class Spinning {
  static final CountDownLatch started = new CountDownLatch(1);

  static boolean backtrack() {
    Pattern pattern = Pattern.compile("(\\w+\\s?){1,60}:(\\d+)");
    started.countDown();
    return pattern.matcher("Unable to determine the current character while reading the document that was posted").find();
  }

  @SuppressWarnings("deprecation") // JDK 17 has no threadId
  public static void main(String[] arguments) throws Exception {
    Thread spinner = Cast.start("spinner", () -> backtrack());
    started.await();
    Cast.until(() -> ManagementFactory.getThreadMXBean().getThreadCpuTime(spinner.getId()) > 300_000_000);
    Cast.ready();
  }
}
