package reports;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import stage.Stage;
import stage.Web;

/** A second request waits for a value inside the map's compute, and the first must write to that bin to make it. */
final class WaitInCompute {
  static final Map<String, CompletableFuture<String>> settings = new ConcurrentHashMap<>();

  private WaitInCompute() {}

  static String load() throws InterruptedException {
    Thread.sleep(1000);
    // "Aa" and "BB" have the same hash.
    settings.put("BB", CompletableFuture.completedFuture("default"));
    return "loaded";
  }

  static CompletableFuture<String> keepIfValid(CompletableFuture<String> known, CompletableFuture<String> fresh) {
    return known != null && known.join() != null ? known : fresh;
  }

  static String setting(String name) throws InterruptedException {
    CompletableFuture<String> fresh = new CompletableFuture<>();
    CompletableFuture<String> chosen = settings.compute(name, (key, known) -> keepIfValid(known, fresh));
    if (chosen == fresh) fresh.complete(load());
    return chosen.join();
  }

  public static void main(String[] arguments) throws Exception {
    Web.serve(request -> setting("Aa"));
    Stage.stay();
  }
}
