package shop;

import com.example.tickets.Database;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpVersion;
import java.net.InetSocketAddress;
import java.sql.SQLException;

/** A Netty handler that runs a query on its event loop. */
final class Gateway extends SimpleChannelInboundHandler<HttpRequest> {
  private final Database database;

  private Gateway(Database database) {
    this.database = database;
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, HttpRequest request) throws SQLException {
    database.ask(300);
    context.writeAndFlush(new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.NO_CONTENT));
  }

  static void serve(Database database) throws InterruptedException {
    Channel listener = new ServerBootstrap()
        .group(new NioEventLoopGroup(1), new NioEventLoopGroup(2))
        .channel(NioServerSocketChannel.class)
        .childHandler(new ChannelInitializer<Channel>() {
          @Override
          protected void initChannel(Channel channel) {
            channel.pipeline().addLast(new HttpServerCodec(), new Gateway(database));
          }
        })
        .bind("127.0.0.1", 0)
        .sync()
        .channel();
    System.out.println(((InetSocketAddress) listener.localAddress()).getPort() + " serving");
  }
}
