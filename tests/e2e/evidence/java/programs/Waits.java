import com.google.common.util.concurrent.SettableFuture;
import io.netty.util.HashedWheelTimer;
import io.netty.util.concurrent.DefaultEventExecutor;
import java.net.*;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

public class Waits {
  static final long HOUR = 3_600_000;

  static void awaitWork() throws Exception {
    new ThreadPoolExecutor(1, 1, 0, TimeUnit.DAYS, new LinkedBlockingQueue<>(), Cast.named("executor")).prestartCoreThread();
    Cast.in("executor", "take");
    new java.util.Timer("timer");
    Cast.in("timer", "mainLoop");
    new java.util.Timer("timer's job").schedule(new java.util.TimerTask() {
      public void run() {
        Cast.hang();
      }
    }, 0);
    Cast.in("timer's job", "hang");
    Executors.newSingleThreadExecutor(Cast.named("job")).submit(() -> new LinkedBlockingQueue<>().take());
    Cast.in("job", "take");
    new HashedWheelTimer(Cast.named("wheel"), 1, TimeUnit.HOURS).start();
    Cast.in("wheel", "waitForNextTick");
    DefaultEventExecutor netty = new DefaultEventExecutor(Cast.named("netty"));
    netty.execute(() -> {});
    Cast.in("netty", "takeTask");
    Cast.waiting("promise", () -> netty.newPromise().sync());
  }

  /** The lock of a file is a whole process's, so another has to have it. */
  static void awaitOtherProcess() throws Exception {
    Path file = Files.createTempFile("lock", "");
    Process child = new ProcessBuilder("/usr/bin/python3", "-c",
        "import fcntl, sys; f = open(sys.argv[1], 'w'); fcntl.lockf(f, fcntl.LOCK_EX); print(flush=True); sys.stdin.read()",
        file.toString()).start();
    child.getInputStream().read();
    FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE);
    Files.delete(file);
    Cast.waiting("child", () -> child.waitFor());
    Cast.start("file lock", () -> channel.lock());
    Cast.in("file lock", "lock0");
  }

  public static void main(String[] arguments) throws Exception {
    awaitWork();
    awaitOtherProcess();
    Cast.waiting("guava", () -> SettableFuture.create().get(1, TimeUnit.HOURS));
    Cast.waiting("closing", () -> new io.netty.channel.DefaultEventLoopGroup(1).register(new io.netty.channel.local.LocalChannel())
        .channel().closeFuture().await());
    Cast.waiting("until", () -> LockSupport.parkUntil(System.currentTimeMillis() + HOUR));
    Cast.waiting("wait", () -> {
      Object lock = new Object();
      synchronized (lock) {
        lock.wait(HOUR);
      }
    });
    ServerSocket server = new ServerSocket(0, 9, InetAddress.getLoopbackAddress());
    Socket timed = new Socket(server.getInetAddress(), server.getLocalPort());
    timed.setSoTimeout((int) HOUR);
    Cast.start("read", () -> timed.getInputStream().read());
    Cast.in("read", "poll");
    Socket untimed = new Socket(server.getInetAddress(), server.getLocalPort());
    Cast.start("endless read", () -> untimed.getInputStream().read());
    Cast.in("endless read", "read0");
    Cast.ready();
  }
}
