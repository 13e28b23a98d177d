package reports;

import ch.qos.logback.classic.AsyncAppender;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import stage.Stage;
import stage.Web;

/** An Error ends the thread of logback's AsyncAppender, whose queue then fills. */
final class DeadLogWorker {
  private DeadLogWorker() {}

  private static final class Shipper extends AppenderBase<ILoggingEvent> {
    @Override
    protected void append(ILoggingEvent event) {
      if (event.getFormattedMessage().contains("huge")) throw new OutOfMemoryError("an event is too large");
    }
  }

  static Logger openLog() {
    LoggerContext context = new LoggerContext();
    Shipper shipper = new Shipper();
    shipper.setContext(context);
    shipper.start();
    AsyncAppender queue = new AsyncAppender();
    queue.setContext(context);
    queue.setName("shipping");
    queue.setQueueSize(16);
    queue.addAppender(shipper);
    queue.start();
    Logger log = context.getLogger("orders");
    log.addAppender(queue);
    return log;
  }

  static String placeOrder(Logger log, String path) {
    log.warn("order at {}", path);
    return "placed";
  }

  public static void main(String[] arguments) throws Exception {
    Logger log = openLog();
    Web.serve(request -> placeOrder(log, request.getRequestURI()));
    Stage.stay();
  }
}
