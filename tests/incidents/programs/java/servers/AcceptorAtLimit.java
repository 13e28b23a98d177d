package servers;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import stage.Stage;
import stage.Web;

/** Asynchronous requests have no timeout, and nothing completes them when their clients leave. */
final class AcceptorAtLimit {
  static final int MAX_CONNECTIONS = 60;
  static final Queue<AsyncContext> subscribers = new ConcurrentLinkedQueue<>();

  private AcceptorAtLimit() {}

  static String subscribe(HttpServletRequest request) {
    AsyncContext subscriber = request.startAsync();
    subscriber.setTimeout(0);
    subscribers.add(subscriber);
    return "";
  }

  public static void main(String[] arguments) throws Exception {
    Web.serve(request -> request.getRequestURI().equals("/events") ? subscribe(request) : "ok", "maxConnections=" + MAX_CONNECTIONS);
    Stage.await(() -> subscribers.size() == MAX_CONNECTIONS);
    Stage.ready();
  }
}
