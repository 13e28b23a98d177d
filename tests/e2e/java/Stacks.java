import java.util.stream.Collectors;

/**
 * Blocks under interpreted, compiled, deoptimized and very deep stacks, most of them frozen in the heap. For each it
 * prints "STACK id frame:line...", as StackWalker sees it.
 */
final class Stacks {
  static final class Constant {}

  static final class Argument {}

  static class Shape {
    int sides() {
      return 0;
    }
  }

  static final class Square extends Shape {
    @Override
    int sides() {
      return 4;
    }
  }

  static final Constant CONSTANT = new Constant();
  static final int LONG = 100_000;
  static volatile Argument argument = new Argument();
  static volatile Shape shape = new Shape();
  static Runnable beforeBlocking = () -> {};

  private Stacks() {}

  static int tell(int microseconds) {
    if (microseconds == 0) return 0;
    beforeBlocking.run();
    String frames = StackWalker.getInstance(StackWalker.Option.SHOW_HIDDEN_FRAMES).walk(all -> all.skip(1)
        .map(frame -> frame.getClassName() + "." + frame.getMethodName() + ":" + Math.max(frame.getLineNumber(), 0))
        .collect(Collectors.joining(" ")));
    System.out.println("STACK " + Thread.currentThread().threadId() + " " + frames);
    return microseconds;
  }

  static int leaf(int microseconds) {
    return Support.block(tell(microseconds)) ? 1 : shape.sides();
  }

  static int lockConstant(int microseconds) {
    synchronized (CONSTANT) {
      return leaf(microseconds) + 1;
    }
  }

  static int lockArgument(Object lock, int microseconds) {
    synchronized (lock) {
      return lockConstant(microseconds) + 1;
    }
  }

  static int recurse(int depth, int microseconds) {
    if (depth > 0) return recurse(depth - 1, microseconds) + shape.sides();
    Thread.yield();
    return lockArgument(argument, microseconds);
  }

  static void run(String name, int warmUps, int depth) throws InterruptedException {
    Support.virtual(name, () -> {
      for (int count = 0; count <= warmUps; count++) recurse(depth, count == warmUps ? LONG : 0);
    }).join();
  }

  public static void main(String[] arguments) throws Throwable {
    Support.block(tell(0));
    Support.virtual("rehearsal", () -> StackWalker.getInstance().forEach(frame -> {})).join();
    run("cold \u00e9", 0, 40);
    // The first hot run ends in a branch that the compiler took for dead; the second is compiled throughout.
    run("hot \u65e5\u672c \ud83e\uddf5", 20_000, 150);
    run("hot again", 20_000, 150);
    // A first subclass undoes all code that inlined sides().
    beforeBlocking = Support.unchecked(() -> Class.forName("Stacks$Square"));
    run("deoptimized", 1000, 150);
    run("deep", 0, 1500);
    Support.handshake("done");
  }
}
