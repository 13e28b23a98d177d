import java.io.FileInputStream;
import java.io.RandomAccessFile;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;

/** Holds whose line to change is not the one that sleeps: `Blamed SHAPE`. Tests find a line by its comment. */
final class Blamed {
  static volatile boolean stop;
  static volatile long sum;

  static void query(long milliseconds) throws InterruptedException {
    Thread.sleep(milliseconds);
  }

  synchronized void pay(CountDownLatch both) throws InterruptedException {
    both.countDown();
    while (both.getCount() > 0) Thread.onSpinWait();
    query(300); // pay
  }

  synchronized void audit(long milliseconds) throws InterruptedException {
    query(milliseconds); // audit
  }

  synchronized void glance() {
    sum++;
  }

  static void join(List<Thread> threads) throws InterruptedException {
    for (Thread thread : threads) thread.join();
  }

  static void awaitState(Thread thread, Thread.State state) {
    while (thread.getState() != state) Thread.yield();
  }

  static void shareHelper() throws Throwable {
    Support.virtual("auditor", () -> new Blamed().audit(700)).join();
    CountDownLatch both = new CountDownLatch(2);
    List<Thread> threads = new ArrayList<>();
    for (int count = 0; count < 2; count++) threads.add(Support.virtual("payer", () -> new Blamed().pay(both)));
    both.await();
    for (int count = 0; count < 20; count++) threads.add(Support.virtual("bystander", () -> {}));
    join(threads);
  }

  static void makeVictims() throws Throwable {
    Blamed shared = new Blamed();
    Thread culprit = Support.virtual("auditor", () -> shared.audit(600));
    awaitState(culprit, Thread.State.TIMED_WAITING);
    join(List.of(culprit, Support.virtual("victim", shared::glance), Support.virtual("victim", shared::glance)));
  }

  static void awaitReply() throws InterruptedException {
    Object reply = new Object();
    synchronized (reply) {
      reply.wait(200);
    }
  }

  static void dispatch() throws ReflectiveOperationException {
    Blamed.class.getDeclaredMethod("awaitReply").invoke(null); // dispatch
  }

  static void drip() throws InterruptedException {
    Blamed shared = new Blamed();
    for (int count = 0; count < 100; count++) shared.audit(5);
  }

  static void callNatively() throws Throwable {
    Support.virtual("rehearsal", () -> Support.blockRepeatedly(1, 1, 1)).join();
    Support.virtual("one-call", () -> Support.blockRepeatedly(7, 120_000, 3000)).join();
    Support.virtual("three-calls", () -> {
      for (int count = 0; count < 3; count++) Support.blockRepeatedly(1, 120_000, 0);
    }).join();
    Support.virtual("native-drip", () -> Support.blockRepeatedly(100, 4000, 0)).join();

    Path pipe = Files.createTempDirectory("pins").resolve("pipe");
    new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor();
    try (RandomAccessFile out = new RandomAccessFile(pipe.toFile(), "rw"); FileInputStream in = new FileInputStream(pipe.toFile())) {
      Thread reader = Support.virtual("three-reads", () -> {
        while (in.read() != 0) continue;
      });
      for (int left = 2; left >= 0; left--) {
        Thread.sleep(300);
        out.write(left);
      }
      reader.join();
    }
    Files.delete(pipe);
    Files.delete(pipe.getParent());
  }

  synchronized void fetch(Socket socket) throws Throwable {
    try (socket) {
      socket.getInputStream().read();
    }
  }

  /** The connection is closed as soon as the wait is over. The last one gets no answer. */
  static void readSockets() throws Throwable {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    ServerSocket server = new ServerSocket(0, 1, loopback);
    System.err.println("port " + server.getLocalPort());
    for (String name : List.of("answered", "unanswered")) {
      Socket client = new Socket(loopback, server.getLocalPort());
      Socket peer = server.accept();
      Thread reader = Support.virtual(name, () -> new Blamed().fetch(client));
      awaitState(reader, Thread.State.WAITING);
      Thread.sleep(200);
      if (name.equals("unanswered")) Support.handshake("stuck");
      peer.close();
      reader.join();
    }
  }

  static void crunch() {
    long hash = 1;
    while (!stop) hash = hash * 31 + (hash >>> 7); // crunch
    sum = hash;
  }

  /** The second thread runs what has been compiled for the first. */
  static void compute() throws Throwable {
    for (String name : List.of("rehearsal", "cruncher")) {
      stop = false;
      Thread thread = Support.virtual(name, Blamed::crunch);
      Thread.sleep(1000);
      stop = true;
      thread.join();
    }
  }

  synchronized void lookUp(AtomicLong clock) throws InterruptedException {
    timedSleep(3, clock); // lookUp
  }

  synchronized void count(AtomicLong clock) throws InterruptedException {
    timedSleep(1, clock); // count
  }

  static void timedSleep(long milliseconds, AtomicLong clock) throws InterruptedException {
    long start = System.nanoTime();
    Thread.sleep(milliseconds);
    clock.addAndGet(System.nanoTime() - start);
  }

  static void pinBriefly() throws Throwable {
    AtomicLong lookUp = new AtomicLong();
    AtomicLong count = new AtomicLong();
    List<Thread> threads = new ArrayList<>();
    for (int index = 0; index < 12; index++) {
      threads.add(Support.virtual("request", () -> {
        for (Blamed own = new Blamed(); !stop; Thread.yield()) {
          own.lookUp(lookUp);
          own.count(count);
        }
      }));
    }
    Support.await(() -> count.get() > 100_000_000); // by then its classes are loaded
    Support.handshake("stuck");
    stop = true;
    join(threads);
    System.err.println("clocks " + lookUp + " " + count);
  }

  static final class SlowLoader extends ClassLoader {
    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      Support.unchecked(() -> query(400)).run(); // find
      throw new ClassNotFoundException(name);
    }

    void tryToLoad(String name) {
      try {
        Class.forName(name, false, this); // load
      } catch (ClassNotFoundException expected) {
        sum++;
      }
    }
  }

  static void queueForLoader() throws Throwable {
    SlowLoader loader = new SlowLoader();
    Thread first = Support.virtual("first", () -> loader.tryToLoad("a.Missing"));
    awaitState(first, Thread.State.TIMED_WAITING);
    join(List.of(first, Support.virtual("second", () -> loader.tryToLoad("b.Missing"))));
  }

  public static void main(String[] arguments) throws Throwable {
    Support.virtual("rehearsal", () -> new Blamed().audit(0)).join();
    Support.repeatMissedWakeUps();
    Map.<String, Support.Body>of(
            "helper", Blamed::shareHelper,
            "victims", Blamed::makeVictims,
            "reflection", () -> Support.virtual("request", Blamed::dispatch).join(),
            "drip", () -> Support.virtual("dripper", Blamed::drip).join(),
            "natives", Blamed::callNatively,
            "sockets", Blamed::readSockets,
            "compute", Blamed::compute,
            "short", Blamed::pinBriefly,
            "loader", Blamed::queueForLoader)
        .get(arguments[0])
        .run();
    Support.handshake("done");
  }
}
