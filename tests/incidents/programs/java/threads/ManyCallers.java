package threads;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import stage.Stage;

/** A thousand virtual threads each wait for a future at one line, and no two have the same callers. */
final class ManyCallers {
  private ManyCallers() {}

  static String awaitPrice() {
    return new CompletableFuture<String>().join();
  }

  /** Each bit of the number chooses a caller. */
  static String route(int number) {
    if (number == 1) return awaitPrice();
    return number % 2 == 0 ? throughCart(number / 2) : throughSearch(number / 2);
  }

  static String throughCart(int number) {
    return route(number);
  }

  static String throughSearch(int number) {
    return route(number);
  }

  public static void main(String[] arguments) throws Exception {
    List<Thread> requests = IntStream.rangeClosed(1, 1000).mapToObj(number -> Stage.virtual("request", () -> route(number))).toList();
    Stage.ready(Stage.awaitState(Thread.State.WAITING, requests));
  }
}
