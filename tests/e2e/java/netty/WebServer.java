import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpVersion;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Serves HTTP on two loops. The path says what the handler does before it answers. It prints "steady PATH" once a
 * path has kept it at work for a while.
 */
public class WebServer extends SimpleChannelInboundHandler<FullHttpRequest> {
  static final long STEADY_NANOS = 250_000_000;
  static final Map<String, AtomicLong> SPENT = new ConcurrentHashMap<>();
  static volatile long sum;

  static void count(String path, long nanos) {
    if (!SPENT.containsKey(path)) SPENT.putIfAbsent(path, new AtomicLong());
    long before = SPENT.get(path).getAndAdd(nanos);
    if (before < STEADY_NANOS && before + nanos >= STEADY_NANOS) System.out.println("steady ".concat(path));
  }

  static void compute(long milliseconds) {
    for (long end = System.nanoTime() + milliseconds * 1_000_000; System.nanoTime() < end; ) sum++; // compute
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) throws InterruptedException {
    long start = System.nanoTime();
    switch (request.uri()) {
      case "/work" -> compute(1);
      case "/heavy" -> compute(1500);
      case "/short" -> Thread.sleep(3); // short
      case "/slow" -> Thread.sleep(300); // slow
      default -> sum++;
    }
    count(request.uri(), System.nanoTime() - start);
    var response = new DefaultFullHttpResponse(
        HttpVersion.HTTP_1_1, HttpResponseStatus.OK, Unpooled.wrappedBuffer(new byte[] {'o', 'k', '\n'}));
    response.headers().setInt("content-length", 3);
    context.writeAndFlush(response);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    context.close();
  }

  public static void main(String[] arguments) throws Exception {
    Channel listener = new ServerBootstrap()
        .group(new NioEventLoopGroup(1), new NioEventLoopGroup(2))
        .channel(NioServerSocketChannel.class)
        .childHandler(new ChannelInitializer<Channel>() {
          @Override
          protected void initChannel(Channel channel) {
            channel.pipeline().addLast(new HttpServerCodec(), new HttpObjectAggregator(4096), new WebServer());
          }
        })
        .bind("127.0.0.1", 0)
        .sync()
        .channel();
    System.out.println("serving on http://127.0.0.1:" + ((InetSocketAddress) listener.localAddress()).getPort());
  }
}
