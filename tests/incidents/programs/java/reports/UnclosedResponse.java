package reports;

import java.io.IOException;
import org.apache.http.client.methods.CloseableHttpResponse;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.util.EntityUtils;
import stage.Stage;
import stage.Web;

/** HttpClient has two connections for a host. With "leak", an early return keeps one each time. */
final class UnclosedResponse {
  static final CloseableHttpClient client = HttpClients.createDefault();

  private UnclosedResponse() {}

  static String fetchStock(boolean leaks) throws IOException {
    CloseableHttpResponse response = client.execute(new HttpGet(Stage.upstream("/0.02")));
    if (leaks && !response.containsHeader("ETag")) return "unknown";
    try (response) {
      return EntityUtils.toString(response.getEntity());
    }
  }

  public static void main(String[] arguments) throws Exception {
    boolean leaks = arguments[0].equals("leak");
    Web.serve(request -> fetchStock(leaks));
    Stage.stay();
  }
}
