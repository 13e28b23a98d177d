package servers;

import java.io.IOException;
import java.net.URI;
import java.net.URLConnection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import stage.Stage;
import stage.Web;

/** A configuration server holds long polls for up to 30 s each, and keeps one of its own open to its parent. */
final class LongPollingConfig {
  static final CompletableFuture<String> nextRelease = new CompletableFuture<>();

  private LongPollingConfig() {}

  static String awaitRelease() throws ExecutionException, InterruptedException {
    try {
      return nextRelease.get(30, TimeUnit.SECONDS);
    } catch (TimeoutException unchanged) {
      return "unchanged";
    }
  }

  static void watchParent() throws IOException {
    while (true) {
      URLConnection poll = URI.create(Stage.upstream("/30")).toURL().openConnection();
      poll.setReadTimeout(90_000);
      poll.getInputStream().readAllBytes();
    }
  }

  public static void main(String[] arguments) throws Exception {
    Stage.platform("long-poll", LongPollingConfig::watchParent);
    Web.serve(request -> request.getRequestURI().equals("/notifications") ? awaitRelease() : "key=value", "useVirtualThreads=true");
    Stage.stay();
  }
}
