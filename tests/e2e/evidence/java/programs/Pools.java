import com.zaxxer.hikari.HikariDataSource;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.pool.*;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.lang.reflect.Proxy;
import java.net.*;
import java.sql.*;
import java.util.*;
import java.util.concurrent.*;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManager;

/** Exhausts pools of two. In each, both loans are held, or leaked, or one is held and one is being made. */
public class Pools {
  static final int HOUR = 3_600_000;
  static final ThreadLocal<Map<String, Object>> transaction = new ThreadLocal<>();
  static FixedChannelPool channels;

  public static class Database implements Driver {
    public Connection connect(String url, Properties settings) {
      if (Thread.currentThread().getName().endsWith("maker")) Cast.hang();
      return (Connection) Proxy.newProxyInstance(Pools.class.getClassLoader(), new Class<?>[] {Connection.class},
          (self, method, given) -> switch (method.getName()) {
            case "isValid", "getAutoCommit" -> true;
            case "equals" -> self == given[0];
            case "hashCode" -> System.identityHashCode(self);
            default -> method.getReturnType() == boolean.class ? (Object) false : method.getReturnType() == int.class ? (Object) 2 : null;
          });
    }

    public boolean acceptsURL(String url) { return true; }
    public DriverPropertyInfo[] getPropertyInfo(String url, Properties settings) { return null; }
    public int getMajorVersion() { return 1; }
    public int getMinorVersion() { return 0; }
    public boolean jdbcCompliant() { return false; }
    public java.util.logging.Logger getParentLogger() { return null; }
  }

  static Callable<Object> hikari() {
    HikariDataSource pool = new HikariDataSource();
    pool.setDriverClassName("Pools$Database");
    pool.setJdbcUrl("jdbc:none");
    pool.setMaximumPoolSize(2);
    pool.setConnectionTimeout(HOUR);
    return pool::getConnection;
  }

  static Callable<Object> dbcp1() {
    var pool = new org.apache.commons.dbcp.BasicDataSource();
    pool.setDriverClassName("Pools$Database");
    pool.setUrl("jdbc:none");
    pool.setMaxActive(2);
    return pool::getConnection;
  }

  static Callable<Object> dbcp2() {
    var pool = new org.apache.tomcat.dbcp.dbcp2.BasicDataSource();
    pool.setDriverClassName("Pools$Database");
    pool.setUrl("jdbc:none");
    pool.setMaxTotal(2);
    pool.setMaxWait(java.time.Duration.ofHours(1));
    return pool::getConnection;
  }

  static Callable<Object> tomcat() {
    var pool = new org.apache.tomcat.jdbc.pool.DataSource();
    pool.setDriverClassName("Pools$Database");
    pool.setUrl("jdbc:none");
    pool.setInitialSize(0);
    pool.setMinIdle(0);
    pool.setMaxIdle(2);
    pool.setMaxActive(2);
    pool.setMaxWait(HOUR);
    return pool::getConnection;
  }

  static Callable<Object> http4() {
    var pool = new org.apache.http.impl.conn.PoolingHttpClientConnectionManager();
    var route = new org.apache.http.conn.routing.HttpRoute(new org.apache.http.HttpHost("localhost", 1));
    return () -> pool.requestConnection(route, null).get(0, TimeUnit.DAYS);
  }

  static Callable<Object> http5() {
    var pool = new PoolingHttpClientConnectionManager();
    pool.setDefaultMaxPerRoute(2);
    var route = new org.apache.hc.client5.http.HttpRoute(new org.apache.hc.core5.http.HttpHost("localhost", 1));
    return () -> pool.lease("id", route, null).get(org.apache.hc.core5.util.Timeout.ofHours(1));
  }

  static void hold(Object loan) {
    Cast.hang();
    java.lang.ref.Reference.reachabilityFence(loan);
  }

  static void start(String name, String method, Cast.Part part) {
    Cast.start(name, part);
    Cast.in(name, method);
  }

  static void await(String name, Callable<Object> pool) {
    Cast.waiting(name + " waiter", pool::call);
  }

  static void exhaust(String name, Callable<Callable<Object>> make, boolean borrowersConnect) throws Exception {
    Callable<Object> held = make.call();
    if (!name.startsWith("http")) {
      start(name + " returner", "hold", () -> {
        Connection returned = (Connection) held.call();
        returned.close();
        hold(returned);
      });
    }
    start(name + " holder", "hold", () -> hold(held.call()));
    start(name + " transaction", "hang", () -> {
      transaction.set(new HashMap<>(Map.of("loan", List.of(held.call()))));
      Cast.hang();
    });
    await(name, held);

    Callable<Object> leaked = make.call();
    for (int loan = 0; loan < 2; loan++) Cast.start("leaks", leaked::call).join();
    await(name + " leak", leaked);
    if (!borrowersConnect) return;

    Callable<Object> connecting = make.call();
    Cast.start("leaks", connecting::call).join();
    start(name + " maker", "hang", connecting::call);
    await(name + " connecting", connecting);
  }

  static void exhaustNetty() throws Exception {
    ServerSocket server = new ServerSocket(0, 9, InetAddress.getLoopbackAddress());
    Bootstrap client = new Bootstrap().group(new NioEventLoopGroup(1)).channel(NioSocketChannel.class)
        .remoteAddress(server.getLocalSocketAddress());
    channels = new FixedChannelPool(client, new AbstractChannelPoolHandler() {
      public void channelCreated(Channel channel) {}
    }, 2);
    for (int loan = 0; loan < 2; loan++) channels.acquire().sync();
    Cast.waiting("netty waiter", () -> channels.acquire().sync());
    Cast.waiting("netty bystander", () -> client.config().group().next().newPromise().sync());
    client.config().group().submit(() -> {}).sync();
  }

  public static void main(String[] arguments) throws Exception {
    DriverManager.registerDriver(new Database());
    exhaust("hikari", Pools::hikari, false);
    exhaust("dbcp1", Pools::dbcp1, true);
    exhaust("dbcp2", Pools::dbcp2, true);
    exhaust("tomcat", Pools::tomcat, true);
    exhaust("http4", Pools::http4, false);
    exhaust("http5", Pools::http5, false);
    exhaustNetty();
    Cast.ready();
  }
}
