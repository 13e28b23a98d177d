package servers;

import jakarta.servlet.http.HttpServletRequest;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import stage.Stage;
import stage.Web;

/** An error page matches a regular expression against an exception's message, and backtracks without end. */
final class BacktrackingHandler {
  static final Pattern LOCATION = Pattern.compile("(\\w+\\s?){1,60}:(\\d+)");
  static final CountDownLatch hasFailed = new CountDownLatch(1);

  private BacktrackingHandler() {}

  static String describeFailure(Exception failure) {
    Matcher location = LOCATION.matcher(failure.getMessage());
    return location.find() ? "at line " + location.group(2) : "somewhere";
  }

  static String route(HttpServletRequest request) {
    if (!request.getRequestURI().equals("/parse")) return "ok";
    hasFailed.countDown();
    return describeFailure(
        new IllegalArgumentException("Unable to determine the current character while reading the document that was posted"));
  }

  public static void main(String[] arguments) throws Exception {
    Web.serve(BacktrackingHandler::route);
    hasFailed.await();
    Stage.ready();
  }
}
