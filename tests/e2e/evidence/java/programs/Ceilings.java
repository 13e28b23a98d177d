import java.net.*;
import java.util.*;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;
import org.eclipse.jetty.server.*;

/** Two servers that take no more connections. */
public class Ceilings {
  static final List<Socket> clients = new ArrayList<>();

  static void connect(int port, int count) throws Exception {
    while (count-- > 0) clients.add(new Socket(InetAddress.getLoopbackAddress(), port));
  }

  public static void main(String[] arguments) throws Exception {
    Tomcat tomcat = new Tomcat();
    tomcat.setBaseDir(System.getProperty("folder"));
    tomcat.setPort(0);
    Connector connector = tomcat.getConnector();
    connector.setProperty("address", "127.0.0.1");
    connector.setProperty("maxConnections", "3");
    tomcat.start();
    Server jetty = new Server(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    jetty.addBean(new ConnectionLimit(2, jetty));
    jetty.start();
    System.out.println("ready");
    System.in.read();
    connect(connector.getLocalPort(), 4);
    connect(((ServerConnector) jetty.getConnectors()[0]).getLocalPort(), 4);
    Cast.in("http", "countUpOrAwait");
    Cast.until(() -> Thread.getAllStackTraces().keySet().stream().anyMatch(one -> one.getName().contains("-acceptor-") && Cast.waits(one)));
    System.out.println("full");
    Cast.hang();
  }
}
