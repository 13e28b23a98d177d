package com.example.tickets;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.sql.SQLException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.handler.AbstractHandler;

/** A service with nothing wrong: `Sound tomcat|jetty|jdk DATABASE_PORT FOLDER virtual|platform`. It prints its port. */
public final class Sound {
  private static Database database;

  private Sound() {}

  static boolean answer() throws IOException {
    try {
      return database.ask(2);
    } catch (SQLException failure) {
      throw new IOException(failure);
    }
  }

  @SuppressWarnings("serial")
  private static final class Servlet extends jakarta.servlet.http.HttpServlet {
    @Override
    protected void doGet(jakarta.servlet.http.HttpServletRequest request, jakarta.servlet.http.HttpServletResponse response)
        throws IOException {
      response.getWriter().println(answer());
    }
  }

  static int startTomcat(String folder, Executor threads) throws LifecycleException {
    Connector connector = new Connector();
    connector.setPort(0);
    connector.setProperty("address", "127.0.0.1");
    if (threads != null) connector.getProtocolHandler().setExecutor(threads);
    Tomcat tomcat = new Tomcat();
    tomcat.setBaseDir(folder);
    tomcat.setConnector(connector);
    Context context = tomcat.addContext("", null);
    Tomcat.addServlet(context, "all", new Servlet()).addMapping("/*");
    tomcat.start();
    return connector.getLocalPort();
  }

  static int startJetty(InetSocketAddress address) throws Exception {
    org.eclipse.jetty.server.Server jetty = new org.eclipse.jetty.server.Server(address);
    jetty.setHandler(new AbstractHandler() {
      @Override
      public void handle(String path, Request state, javax.servlet.http.HttpServletRequest request,
          javax.servlet.http.HttpServletResponse response) throws IOException {
        state.setHandled(true);
        response.getWriter().println(answer());
      }
    });
    jetty.start();
    return jetty.getURI().getPort();
  }

  static int startJdk(InetSocketAddress address, Executor threads) throws IOException {
    HttpServer server = HttpServer.create(address, 0);
    server.setExecutor(threads != null ? threads : Executors.newCachedThreadPool());
    server.createContext("/", exchange -> {
      exchange.sendResponseHeaders(answer() ? 204 : 500, -1);
      exchange.close();
    });
    server.start();
    return server.getAddress().getPort();
  }

  public static void main(String[] arguments) throws Exception {
    System.err.println("starting");
    database = Database.pooled(Integer.parseInt(arguments[1]));
    Executor threads = arguments[3].equals("virtual") ? Executors.newVirtualThreadPerTaskExecutor() : null;
    InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    int port = switch (arguments[0]) {
      case "tomcat" -> startTomcat(arguments[2], threads);
      case "jetty" -> startJetty(address);
      default -> startJdk(address, threads);
    };
    System.out.println(port + " serving");
    System.in.read();
    Runtime.getRuntime().halt(0);
  }
}
