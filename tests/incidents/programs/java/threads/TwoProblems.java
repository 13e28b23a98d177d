package threads;

import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import stage.Stage;

/** Two problems that have nothing to do with each other. Each argument names one. */
final class TwoProblems {
  private TwoProblems() {}

  static void transfer(Object first, Object second, CountDownLatch bothHoldOne) throws InterruptedException {
    synchronized (first) {
      bothHoldOne.countDown();
      bothHoldOne.await();
      synchronized (second) {
        second.notifyAll();
      }
    }
  }

  static List<Thread> deadlock() throws InterruptedException {
    Object accounts = new Object();
    Object ledger = new Object();
    CountDownLatch bothHoldOne = new CountDownLatch(2);
    return Stage.awaitState(Thread.State.BLOCKED, List.of(
        Stage.platform("debit", () -> transfer(accounts, ledger, bothHoldOne)),
        Stage.platform("credit", () -> transfer(ledger, accounts, bothHoldOne))));
  }

  static int fetchRates() throws IOException {
    try (Socket partner = new Socket("127.0.0.1", Stage.upstreamPort())) {
      partner.getOutputStream().write("GET /never HTTP/1.1\r\n\r\n".getBytes());
      return partner.getInputStream().read();
    }
  }

  static List<Thread> silentPeer() throws InterruptedException {
    return Stage.awaitState(Thread.State.WAITING, Stage.several(6, Thread.ofVirtual().name("fetcher"), TwoProblems::fetchRates));
  }

  static void admit(Semaphore permits, boolean fails) throws InterruptedException {
    permits.acquire();
    if (!fails) permits.release();
  }

  static List<Thread> leakedPermit() throws InterruptedException {
    Semaphore permits = new Semaphore(1);
    admit(permits, true);
    return Stage.awaitState(Thread.State.WAITING, Stage.several(20, Thread.ofVirtual().name("request"), () -> admit(permits, false)));
  }

  static void update(ReentrantLock lock, boolean fails) {
    lock.lock();
    if (!fails) lock.unlock();
  }

  static List<Thread> endedHolder() throws InterruptedException {
    ReentrantLock lock = new ReentrantLock();
    Stage.virtual("forgetful", () -> update(lock, true)).join();
    return Stage.awaitState(Thread.State.WAITING, Stage.several(4, Thread.ofVirtual().name("updater"), () -> update(lock, false)));
  }

  static List<Thread> cause(String problem) throws InterruptedException {
    return switch (problem) {
      case "deadlock" -> deadlock();
      case "silent-peer" -> silentPeer();
      case "leaked-permit" -> leakedPermit();
      case "ended-holder" -> endedHolder();
      default -> throw new IllegalArgumentException(problem);
    };
  }

  public static void main(String[] arguments) throws Exception {
    Stage.ready(Stream.concat(cause(arguments[0]).stream(), cause(arguments[1]).stream()).toList());
  }
}
