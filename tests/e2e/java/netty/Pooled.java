import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.ReentrantLock;

/** Hangs of platform threads, in terms that JDK 17 has. The argument is the shape. */
public class Pooled {
  static final CyclicBarrier barrier = new CyclicBarrier(2);
  static final ReentrantLock lock = new ReentrantLock();
  static volatile Object kept;

  static final class Left {
    static {
      meet();
      kept = new Right(); // classes
    }
  }

  static final class Right {
    static {
      meet();
      kept = new Left();
    }
  }

  static void meet() {
    try {
      barrier.await();
    } catch (Exception failure) {
      throw new IllegalStateException(failure);
    }
  }

  static synchronized void monitorFirst() {
    meet();
    lock.lock();
  }

  static void lockFirst() {
    lock.lock();
    meet();
    monitorFirst();
  }

  static int ask(int port) throws Exception {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      socket.getOutputStream().write(1);
      return socket.getInputStream().read(); // ask
    }
  }

  public static void main(String[] arguments) throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(4);
    ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    switch (arguments[0]) {
      case "locks" -> {
        pool.execute(Pooled::monitorFirst);
        pool.execute(Pooled::lockFirst);
      }
      case "classes" -> {
        pool.submit(Left::new);
        pool.submit(Right::new);
      }
      case "peer" -> {
        int port = arguments.length > 1 ? Integer.parseInt(arguments[1]) : silent.getLocalPort();
        for (int count = 0; count < 10; count++) pool.submit(() -> ask(port));
      }
      default -> {
        for (int count = 0; count < 4; count++) pool.submit(() -> {}).get();
      }
    }
    Ready.awaitQuiet();
    System.out.println("stuck");
    System.in.read();
    System.exit(0);
  }
}
