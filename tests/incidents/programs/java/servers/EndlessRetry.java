package servers;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import stage.Stage;
import stage.Web;

/** A client retries without limit, each time under its monitor. After a line of input, the peer cuts off every attempt. */
final class EndlessRetry {
  static final Object writer = new Object();
  static final AtomicLong served = new AtomicLong();
  static volatile String path = "/0";

  private EndlessRetry() {}

  static int sendOnce() throws IOException {
    synchronized (writer) {
      try (Socket peer = new Socket("127.0.0.1", Stage.upstreamPort())) {
        peer.getOutputStream().write(("GET " + path + " HTTP/1.0\r\n\r\n").getBytes());
        return new DataInputStream(peer.getInputStream()).readByte();
      }
    }
  }

  static int callApi() {
    List<IOException> failures = new ArrayList<>();
    while (true) {
      try {
        return sendOnce();
      } catch (IOException failure) {
        failures.add(failure);
      }
    }
  }

  public static void main(String[] arguments) throws Exception {
    Web.serve(request -> callApi() + " " + served.incrementAndGet(), "useVirtualThreads=true");
    System.in.read();
    path = "/drop";
    Stage.reportStall(served);
  }
}
