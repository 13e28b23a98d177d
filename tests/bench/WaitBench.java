import java.util.Scanner;
import java.util.concurrent.locks.LockSupport;

/**
 * pin_bench.cpp for JDK 21: two threads wake each other in turn, so each wait is one sleep and one context switch.
 * Its arguments are `pinned` or `platform`, and the depth of the threads' stacks.
 */
final class WaitBench {
  private final Thread[] players = new Thread[2];
  private final long lastTurn;
  private volatile long turn = -1;

  private WaitBench(long lastTurn) {
    this.lastTurn = lastTurn;
  }

  private void awaitTurn(long own) {
    while (turn < own) LockSupport.park();
  }

  private void play(int first) {
    synchronized (Thread.currentThread()) {
      for (long own = first; own <= lastTurn; own += 2) {
        awaitTurn(own);
        turn = own + 1;
        LockSupport.unpark(players[1 - first]);
      }
    }
  }

  private void descend(int frames, int first) {
    if (frames > 0) descend(frames - 1, first);
    else play(first);
  }

  private long nanosecondsForEach(Thread.Builder builder, int depth) throws InterruptedException {
    players[0] = builder.start(() -> descend(depth, 0));
    players[1] = builder.start(() -> descend(depth, 1));
    while (players[0].getState() != Thread.State.WAITING || players[1].getState() != Thread.State.WAITING) Thread.yield();
    long start = System.nanoTime();
    turn = 0;
    LockSupport.unpark(players[0]);
    for (Thread player : players) player.join();
    return (System.nanoTime() - start) / lastTurn;
  }

  public static void main(String[] arguments) throws InterruptedException {
    System.setProperty("jdk.virtualThreadScheduler.parallelism", "2");
    Thread.Builder builder = arguments[0].equals("pinned") ? Thread.ofVirtual() : Thread.ofPlatform();
    builder.name("player");
    int depth = Integer.parseInt(arguments[1]);
    for (int round = 0; round < 100; round++) new WaitBench(2000).nanosecondsForEach(builder, depth); // for the compiler
    System.out.println(ProcessHandle.current().pid());
    for (Scanner input = new Scanner(System.in); input.hasNextLong(); ) {
      System.out.println(new WaitBench(input.nextLong()).nanosecondsForEach(builder, depth));
    }
  }
}
