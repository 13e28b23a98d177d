package reports;

import org.apache.log4j.AppenderSkeleton;
import org.apache.log4j.AsyncAppender;
import org.apache.log4j.Logger;
import org.apache.log4j.spi.LoggingEvent;
import stage.Stage;
import stage.Web;

/** The thread of log4j's AsyncAppender logs a failure, while a request has the root logger and waits for room. */
final class AppenderThatLogs {
  static final Logger log = Logger.getRootLogger();

  private AppenderThatLogs() {}

  private static final class Shipper extends AppenderSkeleton {
    @Override
    protected void append(LoggingEvent event) {
      if (!event.getRenderedMessage().contains("odd")) return;
      Stage.unchecked(() -> Thread.sleep(1500)).run();
      log.error("an event was refused");
    }

    @Override
    public boolean requiresLayout() {
      return false;
    }

    @Override
    public void close() {}
  }

  static String placeOrder(String path) {
    log.info(path);
    return "placed";
  }

  public static void main(String[] arguments) throws Exception {
    AsyncAppender buffer = new AsyncAppender();
    buffer.setBufferSize(4);
    buffer.addAppender(new Shipper());
    log.addAppender(buffer);
    Web.serve(request -> placeOrder(request.getRequestURI()));
    Stage.stay();
  }
}
