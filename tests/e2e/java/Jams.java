import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Work that waits, with no pin: `Jams NAME virtual|platform [fixed]`. With `fixed`, the dump's advice has been
 * taken. It prints "stuck" once it has its shape.
 */
final class Jams {
  static final AtomicInteger ROUNDS = new AtomicInteger();
  static Thread.Builder threads;
  static boolean fixed;
  static volatile boolean ready;
  static volatile Object sink;

  private Jams() {}

  static synchronized Thread start(String name, Support.Body body) {
    return threads.name(name).start(Support.unchecked(body));
  }

  static List<Thread> requests(int count, Support.Body body) {
    List<Thread> started = new ArrayList<>();
    while (started.size() < count) started.add(start("request", body));
    return started;
  }

  static void admit(Semaphore permits, boolean fails) throws InterruptedException {
    permits.acquire();
    if (!fails) permits.release();
  }

  static void leakPermits() throws InterruptedException {
    Semaphore permits = new Semaphore(1);
    admit(permits, true);
    requests(20, () -> admit(permits, false));
  }

  static void leakPermitsBesidePins() throws InterruptedException {
    leakPermits();
    Support.awaitQuiet();
    start("pinner", () -> {
      for (; ; ) Support.callBack(() -> Thread.sleep(200));
    });
  }

  static boolean admitInTime(Semaphore permits, int seconds) throws InterruptedException {
    return permits.tryAcquire(seconds, TimeUnit.SECONDS);
  }

  /** Requests keep coming, and each gives up in the end. */
  static void timeOutOnPermits() {
    Semaphore permits = new Semaphore(0);
    requests(20, () -> admitInTime(permits, 5));
    start("client", () -> {
      for (; ; Thread.sleep(100)) requests(1, () -> admitInTime(permits, 5));
    });
  }

  static void audit(BlockingQueue<String> connections) throws InterruptedException {
    String connection = connections.take();
    connections.put(connection);
  }

  static void checkOut(BlockingQueue<String> connections, CountDownLatch allTaken) throws InterruptedException {
    String connection = connections.take();
    allTaken.countDown();
    allTaken.await();
    if (!fixed) audit(connections);
    connections.put(connection);
  }

  static void borrowTwice() {
    BlockingQueue<String> connections = new ArrayBlockingQueue<>(3, false, Collections.nCopies(3, "connection"));
    CountDownLatch allTaken = new CountDownLatch(3);
    requests(12, () -> checkOut(connections, allTaken));
  }

  static void update(ReentrantLock lock, boolean fails) {
    lock.lock();
    if (!fails || fixed) lock.unlock();
  }

  static void endHolder() throws InterruptedException {
    ReentrantLock lock = new ReentrantLock();
    start("forgetful", () -> update(lock, true)).join();
    requests(4, () -> update(lock, false));
  }

  static int askPartner(int port) throws IOException {
    try (Socket partner = new Socket(InetAddress.getLoopbackAddress(), port)) {
      partner.setSoTimeout(fixed ? 100 : 0);
      partner.getOutputStream().write('?');
      return partner.getInputStream().read();
    } catch (SocketTimeoutException late) {
      return -1;
    }
  }

  static int silentPort() throws IOException {
    ServerSocket partner = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    sink = partner;
    System.out.println(partner.getLocalPort());
    return partner.getLocalPort();
  }

  static void awaitDeadPeer() throws IOException, InterruptedException {
    int port = silentPort();
    for (Thread request : requests(6, () -> askPartner(port))) {
      if (fixed) request.join();
    }
    // The partner is in this process, and its unaccepted clients would be a hang of their own.
    if (fixed) ((ServerSocket) sink).close();
  }

  static int render(ReentrantLock cache, Future<Integer> rates) throws Exception {
    cache.lock();
    try {
      return rates.get();
    } finally {
      cache.unlock();
    }
  }

  static void chainToDeadPeer() throws IOException {
    int port = silentPort();
    ReentrantLock cache = new ReentrantLock();
    Future<Integer> rates = Executors.newThreadPerTaskExecutor(threads.name("fetcher").factory()).submit(() -> askPartner(port));
    requests(5, () -> render(cache, rates));
  }

  static void slowStep() throws InterruptedException {
    Thread.sleep(50);
  }

  static void book(ReentrantLock lock) throws InterruptedException {
    lock.lock();
    if (!fixed) slowStep();
    lock.unlock();
    if (fixed) slowStep();
  }

  static void takeTurns() {
    ReentrantLock lock = new ReentrantLock(true);
    requests(8, () -> { for (; ; ) book(lock); });
  }

  static void awaitWarmUp(CountDownLatch warm) throws InterruptedException {
    warm.await();
  }

  static void pollForReadiness() throws InterruptedException {
    while (!ready) Thread.sleep(5);
    slowStep();
  }

  static void startPollers() throws InterruptedException {
    for (Thread poller : requests(5, Jams::pollForReadiness)) Support.await(() -> poller.getState() == Thread.State.TIMED_WAITING);
  }

  static void publish(BlockingQueue<String> outbox) throws InterruptedException {
    for (; ; ) outbox.put("message");
  }

  static int splitWork(ExecutorService pool) throws Exception {
    return pool.submit(() -> 1).get();
  }

  static void starvePool() {
    ExecutorService pool = Executors.newSingleThreadExecutor();
    pool.submit(() -> splitWork(pool));
  }

  static void awaitUnderLock(ReentrantLock lock) {
    lock.lock();
    CompletableFuture<Void> query = CompletableFuture.runAsync(() -> update(lock, false), task -> start("helper", task::run));
    if (fixed) lock.unlock();
    query.thenRun(() -> {}).join();
  }

  static void joinUnderLock(ReentrantLock lock) throws InterruptedException {
    lock.lock();
    start("helper", () -> update(lock, false)).join();
  }

  /** With -Xmx64m, the heap is so full that it takes a whole collection to make any room. */
  static void churnFullHeap() throws InterruptedException {
    Object[] kept = new Object[1_400_000];
    for (int index = 0; index < kept.length; index++) kept[index] = new long[2];
    System.gc();
    requests(1, () -> {
      for (; ; Thread.sleep(10)) {
        for (int count = 0; count < 40_000; count++) kept[ThreadLocalRandom.current().nextInt(kept.length)] = new long[2];
        ROUNDS.incrementAndGet();
      }
    });
    Support.await(() -> ROUNDS.get() >= 2);
  }

  static void compute() throws InterruptedException {
    for (; ; Thread.sleep(1)) {
      long sum = 1;
      for (int count = 0; count < 1_000_000; count++) sum = sum * 31 + (sum >>> 7);
      sink = sum;
      ROUNDS.incrementAndGet();
    }
  }

  /** The first rounds are interpreted, and long enough to hold a carrier. */
  static void overload() throws InterruptedException {
    requests(16, Jams::compute);
    Support.await(() -> ROUNDS.get() >= 100);
  }

  static void collectForever() throws InterruptedException {
    List<long[]> kept = new ArrayList<>();
    while (kept.size() < 2_000_000) kept.add(new long[1]);
    Thread.ofPlatform().start(() -> {
      for (; !kept.isEmpty(); System.gc()) ROUNDS.incrementAndGet();
    });
    Support.await(() -> ROUNDS.get() >= 1);
  }

  public static void main(String[] arguments) throws Throwable {
    threads = arguments[1].equals("virtual") ? Thread.ofVirtual() : Thread.ofPlatform();
    fixed = arguments.length > 2;
    CountDownLatch warm = new CountDownLatch(1);
    BlockingQueue<String> outbox = new ArrayBlockingQueue<>(4);
    switch (arguments[0]) {
      case "permits" -> leakPermits();
      case "permits-and-pins" -> leakPermitsBesidePins();
      case "timeouts" -> timeOutOnPermits();
      case "second-borrow" -> borrowTwice();
      case "ended-holder" -> endHolder();
      case "dead-peer" -> awaitDeadPeer();
      case "chain" -> chainToDeadPeer();
      case "turns" -> takeTurns();
      case "latch" -> requests(5, () -> awaitWarmUp(warm));
      case "crowd" -> requests(20_000, () -> awaitWarmUp(warm));
      case "pollers" -> startPollers();
      case "full-queue" -> requests(3, () -> publish(outbox));
      case "own-pool" -> starvePool();
      case "future-cycle" -> requests(1, () -> awaitUnderLock(new ReentrantLock()));
      case "join-cycle" -> requests(1, () -> joinUnderLock(new ReentrantLock()));
      case "full-heap" -> churnFullHeap();
      case "collect" -> collectForever();
      case "compute" -> overload();
      default -> throw new IllegalArgumentException(arguments[0]);
    }
    if (!List.of("pollers", "full-heap", "collect", "compute").contains(arguments[0])) Support.awaitQuiet();
    Support.handshake("stuck");
    Runtime.getRuntime().halt(0);
  }
}
