package com.example.tickets;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.catalina.Context;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;

/** A ticket office on Tomcat, with a path for each incident: `Server FOLDER DATABASE_PORT`. It prints its own port. */
public final class Server {
  private Server() {}

  @SuppressWarnings("serial")
  private static final class Routes extends HttpServlet {
    private final Map<String, Callable<?>> handlers;

    Routes(Map<String, Callable<?>> handlers) {
      this.handlers = handlers;
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws ServletException {
      try {
        response.getWriter().println(handlers.get(request.getRequestURI()).call());
      } catch (Exception failure) {
        throw new ServletException(failure);
      }
    }
  }

  public static void main(String[] arguments) throws Exception {
    int databasePort = Integer.parseInt(arguments[1]);
    Database database = Database.pooled(databasePort);
    Seats seats = new Seats(database);
    Fares fares = new Fares(database);
    Archive archive = new Archive(databasePort);
    Journal journal = new Journal();
    Map<String, Callable<?>> handlers = Map.of(
        "/quiet", () -> database.ask(0),
        "/seats", () -> ThreadLocalRandom.current().nextInt(4) == 0 ? seats.book(200) : seats.left(),
        "/fares", () -> fares.of(ThreadLocalRandom.current().nextLong()),
        "/archive", archive::search,
        "/refund", new Refunds(database)::refund,
        "/journal", journal::note);

    Connector connector = new Connector();
    connector.setPort(0);
    connector.setProperty("address", "127.0.0.1");
    connector.getProtocolHandler().setExecutor(Executors.newThreadPerTaskExecutor(Thread.ofVirtual().name("request-", 1).factory()));
    Tomcat tomcat = new Tomcat();
    tomcat.setBaseDir(arguments[0]);
    tomcat.setConnector(connector);
    Context context = tomcat.addContext("", null);
    Tomcat.addServlet(context, "routes", new Routes(handlers)).addMapping("/*");
    tomcat.start();
    System.out.println(connector.getLocalPort() + " serving");
    System.in.read();
    Runtime.getRuntime().halt(0);
  }
}
