import java.util.concurrent.locks.LockSupport;

/** Two pinned threads wake each other thousands of times. One of them is late now and then, so that the other waits long. */
final class Bursts {
  private static final int TURNS = 40_000;
  private static final Thread[] players = new Thread[2];
  private static volatile int turn = -1;

  private Bursts() {}

  private static void play(int first) {
    for (int own = first; own < TURNS; own += 2) {
      while (turn < own) LockSupport.park(); // burst
      if (own % 4000 == 3998) for (long end = System.nanoTime() + 40_000_000; System.nanoTime() < end; ) Thread.onSpinWait();
      turn = own + 1;
      LockSupport.unpark(players[1 - first]);
    }
  }

  public static void main(String[] arguments) throws Throwable {
    System.setProperty("jdk.virtualThreadScheduler.parallelism", "2");
    players[0] = Support.virtual("late", () -> Support.callBack(() -> play(0)));
    players[1] = Support.virtual("punctual", () -> Support.callBack(() -> play(1)));
    System.out.println("id " + players[1].threadId() + ".");
    turn = 0;
    LockSupport.unpark(players[0]);
    for (Thread player : players) player.join();
    System.out.println("done");
    System.in.read();
  }
}
