package com.example.tickets;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.log4j.Logger;
import org.apache.log4j.net.SocketAppender;

/** Logs to a collector that never reads. Nothing here is synchronized. */
final class Journal {
  private final ServerSocket collector = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
  private final Logger logger = Logger.getLogger("journal");
  private final AtomicBoolean used = new AtomicBoolean();

  Journal() throws IOException {}

  int note() {
    // No sooner, since the collector is in this process, and keeps that client waiting.
    if (!used.getAndSet(true)) logger.addAppender(new SocketAppender(collector.getInetAddress(), collector.getLocalPort()));
    logger.info("sold ".repeat(50_000)); // note
    return collector.getLocalPort();
  }
}
