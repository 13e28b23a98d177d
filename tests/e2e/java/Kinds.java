import java.io.FileInputStream;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;
import jdk.internal.vm.Continuation;

/** Each kind of wait once, on a thread of that name. The table in docs/jvm.md has the right answers. */
@SuppressWarnings("restricted")
final class Kinds {
  static final class Lock {}

  static final Lock LOCK = new Lock();
  static final CountDownLatch INITIALIZING = new CountDownLatch(1);
  static final CountDownLatch MAY_FINISH = new CountDownLatch(1);
  static boolean rehearsal = true; // loading classes on a virtual thread makes real pins of its own
  static volatile Object garbage;

  static final class Sleepy {
    static {
      Support.unchecked(Kinds::sleep).run();
    }

    static void use() {}
  }

  static final class Awaited {
    static {
      INITIALIZING.countDown();
      Support.unchecked(MAY_FINISH::await).run();
    }

    static void use() {}
  }

  private Kinds() {}

  static int milliseconds() {
    return rehearsal ? 5 : 250;
  }

  static void sleep() throws InterruptedException {
    Thread.sleep(milliseconds());
  }

  static void locked(Support.Body body) throws Throwable {
    synchronized (LOCK) {
      body.run();
    }
  }

  static void waitOnLock() throws Throwable {
    locked(() -> LOCK.wait(milliseconds()));
  }

  /** Starts the wait, and returns when it has had its time. */
  static Thread begin(String name, Support.Body wait) throws InterruptedException {
    CountDownLatch started = new CountDownLatch(1);
    Thread thread = Support.virtual(rehearsal ? "rehearsal" : name, () -> {
      started.countDown();
      wait.run();
    });
    started.await();
    sleep();
    return thread;
  }

  static void run(String name, Support.Body wait, Support.Body release) throws Throwable {
    Thread thread = begin(name, wait);
    release.run();
    thread.join();
  }

  static void run(String name, Support.Body wait) throws Throwable {
    run(name, wait, () -> {});
  }

  static void whileHeld(String name, Support.Body wait) throws InterruptedException {
    Thread thread;
    synchronized (LOCK) {
      thread = begin(name, wait);
    }
    thread.join();
  }

  static void synchronizedKinds() throws Throwable {
    run("synchronized-sleep", () -> locked(Kinds::sleep));
    CountDownLatch latch = new CountDownLatch(1);
    run("synchronized-park", () -> locked(latch::await), latch::countDown);
    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (ServerSocket server = new ServerSocket(0, 1, loopback);
        Socket client = new Socket(loopback, server.getLocalPort());
        Socket peer = server.accept()) {
      run("synchronized-socket", () -> locked(client.getInputStream()::read), () -> peer.getOutputStream().write(1));
    }
    whileHeld("monitor-enter", () -> locked(() -> {}));
    run("object-wait", Kinds::waitOnLock);
  }

  static void upcall() {
    Support.unchecked(Kinds::sleep).run();
  }

  static void nativeKinds() throws Throwable {
    run("jni-sleep", () -> Support.callBack(Kinds::sleep));
    run("jni-wait", () -> Support.callBack(Kinds::waitOnLock));
    whileHeld("jni-enter", () -> Support.callBack(() -> locked(() -> {})));
    Linker linker = Linker.nativeLinker();
    FunctionDescriptor plain = FunctionDescriptor.ofVoid();
    var stub = linker.upcallStub(MethodHandles.lookup().findStatic(Kinds.class, "upcall", plain.toMethodType()), plain, Arena.global());
    var once = linker.downcallHandle(linker.defaultLookup().find("pthread_once").orElseThrow(),
        FunctionDescriptor.ofVoid(ValueLayout.ADDRESS, ValueLayout.ADDRESS));
    run("upcall-sleep", () -> once.invoke(Arena.global().allocate(8), stub));
    run("critical-sleep", () -> {
      Continuation.pin();
      sleep();
      Continuation.unpin();
    });
    run("native-call", () -> Support.block(1000 * milliseconds()));
    Path pipe = Files.createTempDirectory("pins").resolve("pipe");
    new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor();
    try (RandomAccessFile out = new RandomAccessFile(pipe.toFile(), "rw"); FileInputStream in = new FileInputStream(pipe.toFile())) {
      run("file-read", in::read, () -> out.write(1));
    }
    Files.delete(pipe);
    Files.delete(pipe.getParent());
  }

  static void harmlessKinds() throws Throwable {
    ReentrantLock lock = new ReentrantLock();
    lock.lock();
    run("unmounting", () -> {
      lock.lock();
      sleep();
    }, lock::unlock);
    Object[] live = new Object[rehearsal ? 1 : 2_000_000];
    Arrays.setAll(live, index -> new int[1]);
    run("collection", () -> {
      for (int count = 0; count < 3; count++) System.gc();
      garbage = live;
    });
    Thread.ofPlatform().name("platform-thread").start(Support.unchecked(() -> locked(Kinds::sleep))).join();
  }

  static void classKinds() throws Throwable {
    run("initializer-sleep", () -> Sleepy.use());
    Thread.ofPlatform().name("initializer").start(() -> Awaited.use());
    INITIALIZING.await();
    run("class-wait", () -> Awaited.use(), MAY_FINISH::countDown);
  }

  public static void main(String[] arguments) throws Throwable {
    Support.underJfr(() -> {
      for (boolean rehearsing : new boolean[] {true, false}) {
        rehearsal = rehearsing;
        synchronizedKinds();
        nativeKinds();
        harmlessKinds();
      }
      classKinds();
    });
    Support.handshake("done");
  }
}
