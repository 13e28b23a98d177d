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
    private final Map<String, Traffic> traffic;

    Routes(Map<String, Callable<?>> handlers, Map<String, Traffic> traffic) {
      this.handlers = handlers;
      this.traffic = traffic;
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws ServletException {
      traffic.get(request.getRequestURI()).begin();
      try {
        response.getWriter().println(handlers.get(request.getRequestURI()).call());
      } catch (Exception failure) {
        throw new ServletException(failure);
      } finally {
        traffic.get(request.getRequestURI()).end();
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
    Refunds refunds = new Refunds(database);
    Map<String, Callable<?>> handlers = Map.of(
        "/quiet", () -> database.ask(0),
        "/seats", () -> ThreadLocalRandom.current().nextInt(4) == 0 ? seats.book(200) : seats.left(),
        "/fares", () -> fares.of(ThreadLocalRandom.current().nextLong()),
        "/archive", archive::search,
        "/refund", refunds::refund,
        "/journal", journal::note);
    Map<String, Traffic> traffic = Map.of(
        "/quiet", new Traffic(its -> its.answered() >= 2000),
        "/seats", new Traffic(its -> its.answered() >= 20),
        "/fares", new Traffic(its -> its.answered() >= 1000),
        "/archive", new Traffic(its -> its.answered() >= 30 || its.countIn(Thread.State.WAITING) >= 4),
        "/refund", new Traffic(its -> refunds.auditing().get() == Database.POOL_SIZE && its.countIn(Thread.State.RUNNABLE) == 0),
        "/journal", new Traffic(its -> its.countIn(Thread.State.WAITING) == 1 && its.countIn(Thread.State.BLOCKED) > 0));

    Connector connector = new Connector();
    connector.setPort(0);
    connector.setProperty("address", "127.0.0.1");
    connector.getProtocolHandler().setExecutor(Executors.newThreadPerTaskExecutor(Thread.ofVirtual().name("request-", 1).factory()));
    Tomcat tomcat = new Tomcat();
    tomcat.setBaseDir(arguments[0]);
    tomcat.setConnector(connector);
    Context context = tomcat.addContext("", null);
    Tomcat.addServlet(context, "routes", new Routes(handlers, traffic)).addMapping("/*");
    tomcat.start();
    System.out.println(connector.getLocalPort() + " serving");
    System.in.read();
    Runtime.getRuntime().halt(0);
  }
}
