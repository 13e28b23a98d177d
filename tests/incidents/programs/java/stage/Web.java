package stage;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.Wrapper;
import org.apache.catalina.startup.Tomcat;

/** An embedded Tomcat on a free port. */
public final class Web {
  private Web() {}

  public interface Handler {
    Object answer(HttpServletRequest request) throws Exception;
  }

  @SuppressWarnings("serial")
  private static final class Servlet extends HttpServlet {
    private final Handler handler;

    Servlet(Handler handler) {
      this.handler = handler;
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws ServletException {
      try {
        response.getWriter().print(handler.answer(request));
      } catch (Exception failure) {
        throw new ServletException(failure);
      }
    }
  }

  /** Prints the port. Each setting is one of the connector's, as name=value. */
  public static void serve(Handler handler, String... settings) throws LifecycleException {
    Tomcat tomcat = new Tomcat();
    tomcat.setBaseDir("tomcat");
    tomcat.setPort(0);
    tomcat.getConnector().setProperty("address", "127.0.0.1");
    for (String setting : settings) {
      String[] parts = setting.split("=");
      if (!tomcat.getConnector().setProperty(parts[0], parts[1])) throw new IllegalArgumentException(setting);
    }
    Wrapper servlet = Tomcat.addServlet(tomcat.addContext("", null), "all", new Servlet(handler));
    servlet.setAsyncSupported(true);
    servlet.addMapping("/*");
    tomcat.start();
    System.out.println(tomcat.getConnector().getLocalPort() + " serving");
  }
}
