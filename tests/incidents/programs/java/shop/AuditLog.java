package shop;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.encoder.PatternLayoutEncoder;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.OutputStreamAppender;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import stage.Stage;

/** Logs through logback, under its lock, to a collector that reads slowly. */
final class AuditLog {
  private static final String PAYLOAD = "x".repeat(16_000);
  private final Logger logger;

  AuditLog() throws IOException {
    ServerSocket collector = new ServerSocket();
    collector.setReceiveBufferSize(16_384);
    collector.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    Stage.platform("collector", () -> collect(collector.accept()));
    // With a large buffer, the writer would be woken only every few seconds.
    Socket link = new Socket();
    link.setSendBufferSize(16_384);
    link.connect(collector.getLocalSocketAddress());

    LoggerContext context = new LoggerContext();
    PatternLayoutEncoder encoder = new PatternLayoutEncoder();
    encoder.setContext(context);
    encoder.setPattern("%msg%n");
    encoder.start();
    OutputStreamAppender<ILoggingEvent> appender = new OutputStreamAppender<>();
    appender.setContext(context);
    appender.setEncoder(encoder);
    appender.setOutputStream(link.getOutputStream());
    appender.start();
    logger = context.getLogger("audit");
    logger.addAppender(appender);
  }

  private static void collect(Socket link) throws IOException, InterruptedException {
    for (byte[] lines = new byte[65_536]; link.getInputStream().read(lines) > 0; ) Thread.sleep(10);
  }

  String record(String what) {
    logger.info(what + PAYLOAD);
    return what;
  }
}
