package io.mpxyd.test.streams;

import static io.mpxyd.test.tools.Program.soon;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.netty.ProxyChannel;
import io.mpxyd.netty.ProxyEventLoopGroup;
import io.mpxyd.netty.ProxyServerChannel;
import io.mpxyd.provider.ByteStream;
import io.mpxyd.provider.Listener;
import io.mpxyd.test.system.Background;
import io.mpxyd.test.system.Host;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The Netty transport, with one event loop on each side and a server that echoes. */
@ParameterizedClass(name = "{0} daemons")
@ValueSource(ints = {1, 2})
@Tag("slow")
class NettyTest extends StreamsTestBase {
  @Parameter int daemons;

  private final BlockingQueue<Channel> accepted = new LinkedBlockingQueue<>();
  private ServerBootstrap servers;
  private Bootstrap clients;

  @BeforeEach
  void prepare() throws Exception {
    start(daemons);
    servers =
        new ServerBootstrap()
            .group(loop(far))
            .channel(ProxyServerChannel.class)
            .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
            .childHandler(new Echo());
    clients = new Bootstrap().group(loop(near)).channel(ProxyChannel.class);
  }

  @Test
  void manyChannelsShareALoopAndAreAnsweredAfterAHalfClose() throws Exception {
    int port = bind();
    List<Collector> all = Stream.generate(() -> connect(port)).limit(200).toList();

    for (int i = 0; i < all.size(); i++) {
      ProxyChannel channel = all.get(i).channel;
      channel.writeAndFlush(Unpooled.wrappedBuffer(bytes(i), bytes(100 * i))).sync();
      channel.shutdownOutput();
    }

    for (int i = 0; i < all.size(); i++) {
      assertThat(Unpooled.wrappedBuffer(all.get(i).all.get()))
          .isEqualTo(Unpooled.wrappedBuffer(bytes(i), bytes(100 * i)));
    }
    assertThat(Thread.getAllStackTraces().keySet())
        .filteredOn(thread -> thread.getName().matches("proxyEventLoopGroup.*|mpxyd-netty.*"))
        .hasSizeLessThan(10);
    soon().until(() -> rows(near).isEmpty() && rows(far).isEmpty());
  }

  @Test
  void aPeerThatDoesNotReadHoldsTheWriterBackUntilItDoes() throws Exception {
    servers.childOption(ChannelOption.AUTO_READ, false);
    Collector client = connect(bind());
    byte[] sent = bytes(20 * MIB);

    ChannelFuture written = client.channel.writeAndFlush(Unpooled.wrappedBuffer(sent));
    soon().until(() -> rows(near).stream().anyMatch(row -> row.sentBytes() == 4 * MIB));
    assertThat(List.of(written.isDone(), client.channel.isWritable())).containsOnly(false);
    Channel server = accepted.take();
    server.read();
    soon().until(() -> client.received.size() > 0);
    assertThat(client.received.size()).isLessThan(MIB);
    server.config().setAutoRead(true);
    written.sync();
    client.channel.shutdownOutput();

    assertThat(Arrays.mismatch(client.all.get(), sent)).isEqualTo(-1);
  }

  @Test
  void aBufferThatIsWrittenTwiceArrivesTwice() throws Exception {
    Collector client = connect(bind());
    ByteBuf bytes = Unpooled.buffer().writeByte(7);
    client.channel.write(bytes.retain());
    client.channel.writeAndFlush(bytes).sync();
    client.channel.shutdownOutput();
    assertThat(client.all.get()).containsExactly(7, 7);
  }

  @Test
  void aReplyIsReadWholeThoughItsSenderHasClosedAndWeStillWrite() throws Exception {
    Listener listener = open(far).listen(0);
    clients.option(ChannelOption.AUTO_READ, false);
    Background<ByteStream> peer = Background.call(() -> ByteStream.accept(listener, PATIENCE));
    Collector client = connect(listener.address().port());
    client
        .channel
        .pipeline()
        .addFirst(
            new ChannelInboundHandlerAdapter() {
              @Override
              public void channelRead(ChannelHandlerContext context, Object bytes) {
                context.fireChannelRead(bytes).writeAndFlush(Unpooled.buffer().writeByte(0));
              }
            });
    peer.result().write(ByteBuffer.wrap(bytes(MIB)));
    peer.result().disconnect(PATIENCE);
    client.channel.config().setAutoRead(true);
    assertThat(Arrays.mismatch(client.all.get(), bytes(MIB))).isEqualTo(-1);
  }

  @Test
  void connectsAreRefusedOrTimeOutAndALostDaemonIsAnException() throws Exception {
    Collector client = connect(bind());
    assertThatThrownBy(() -> connect(1)).isInstanceOf(ConnectException.class);
    int deaf = open(far).listen(0).address().port();
    clients.option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 50);
    assertThatThrownBy(() -> connect(deaf)).isInstanceOf(ConnectTimeoutException.class);
    Channel door = accepted.take().parent();

    far.embedAgain();

    assertThatThrownBy(client.all::get).hasCauseInstanceOf(IOException.class);
    assertThat(door.closeFuture().await(30, SECONDS)).isTrue();
  }

  private EventLoopGroup loop(Host host) {
    EventLoopGroup loop = new ProxyEventLoopGroup(open(host), 1);
    closeLater((AutoCloseable) () -> loop.shutdownGracefully(0, 30, SECONDS).sync());
    return loop;
  }

  private int bind() throws InterruptedException {
    return ((InetSocketAddress) servers.bind(0).sync().channel().localAddress()).getPort();
  }

  private Collector connect(int port) {
    Collector collector = new Collector();
    ChannelFuture connected = clients.clone().handler(collector).connect(farHost, port);
    collector.channel = (ProxyChannel) connected.syncUninterruptibly().channel();
    return collector;
  }

  @ChannelHandler.Sharable
  private final class Echo extends ChannelInboundHandlerAdapter {
    @Override
    public void channelActive(ChannelHandlerContext context) {
      accepted.add(context.channel());
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
      context.writeAndFlush(bytes);
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
      if (event instanceof ChannelInputShutdownEvent) {
        context.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(done -> context.close());
      }
    }
  }

  private static final class Collector extends ChannelInboundHandlerAdapter {
    final ByteArrayOutputStream received = new ByteArrayOutputStream();
    final CompletableFuture<byte[]> all = new CompletableFuture<>();
    ProxyChannel channel;

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) throws IOException {
      ByteBuf bytes = (ByteBuf) message;
      bytes.readBytes(received, bytes.readableBytes()).release();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      all.completeExceptionally(cause);
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      all.complete(received.toByteArray());
    }
  }
}
