package servers;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import stage.Stage;

/** Handlers on virtual threads wait on queues of their own for replies that a worker drops. */
final class LostReply {
  static final BlockingQueue<BlockingQueue<byte[]>> orders = new LinkedBlockingQueue<>();
  static final CountDownLatch dropped = new CountDownLatch(8);

  private LostReply() {}

  static void price() throws InterruptedException {
    for (; ; dropped.countDown()) orders.take();
  }

  static void handle(Socket connection) throws IOException, InterruptedException {
    BlockingQueue<byte[]> replies = new LinkedBlockingQueue<>();
    connection.getInputStream().read(new byte[999]);
    orders.put(replies);
    while (true) connection.getOutputStream().write(replies.take());
  }

  static void acceptAll(ServerSocket listener) throws IOException {
    while (true) {
      Socket connection = listener.accept();
      Stage.virtual("handler", () -> handle(connection));
    }
  }

  public static void main(String[] arguments) throws Exception {
    ServerSocket listener = new ServerSocket(0, 64, InetAddress.getLoopbackAddress());
    Stage.virtual("pricer", LostReply::price);
    Stage.virtual("acceptor", () -> acceptAll(listener));
    System.out.println(listener.getLocalPort() + " serving");
    dropped.await();
    Stage.ready();
  }
}
