/** Its main thread has returned, and a hook keeps the JVM from ending. */
public class Ending {
  public static void main(String[] arguments) {
    Runtime.getRuntime().addShutdownHook(new Thread(Cast.task(() -> {
      Cast.in("DestroyJavaVM", "join");
      Cast.ready();
    }), "hook"));
  }
}
