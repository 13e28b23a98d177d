/** Blocks as early as a program can. */
final class First {
  private First() {}

  public static void main(String[] arguments) throws Throwable {
    Support.virtual("first", () -> {
      while (!Support.block(1000)) Thread.onSpinWait();
    }).join();
    Support.handshake("done");
  }
}
