package io.mpxyd.bench.client;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.mpxyd.netty.ProxyChannel;
import io.mpxyd.netty.ProxyEventLoopGroup;
import io.mpxyd.netty.ProxyServerChannel;
import io.mpxyd.provider.Adapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.util.internal.logging.InternalLoggerFactory;
import io.netty.util.internal.logging.JdkLoggerFactory;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Unary calls that echo their bytes, on our Netty transport or on epoll. Each side has one event
 * loop, which runs the handlers too. A send is a call, and those are made once the caller waits.
 */
final class GrpcTransport implements Transport, StreamObserver<byte[]> {
  private static final int AT_ONCE = 64;
  private static final long LOOK_NANOS = 5_000_000;
  private static final MethodDescriptor<byte[], byte[]> ECHO =
      MethodDescriptor.newBuilder(new Bytes(), new Bytes())
          .setType(MethodDescriptor.MethodType.UNARY)
          .setFullMethodName("Bench/Echo")
          .build();

  private final byte[] request;
  private final @Nullable Channel channel;
  private final AtomicInteger served = new AtomicInteger();
  private final AtomicInteger unmade = new AtomicInteger();
  private final AtomicInteger unanswered = new AtomicInteger();
  private volatile CompletableFuture<Integer> answered = new CompletableFuture<>();

  /** With port 0 it serves, and prints the port. */
  GrpcTransport(boolean ours, String host, int port, int bytes) throws IOException {
    // The daemon's Logback is on our class path, and would log every frame.
    InternalLoggerFactory.setDefaultFactory(JdkLoggerFactory.INSTANCE);
    request = new byte[bytes];
    EventLoopGroup loop =
        ours
            ? new ProxyEventLoopGroup(Adapter.open(), 1)
            : new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
    if (port != 0) {
      channel =
          NettyChannelBuilder.forAddress(host, port)
              .channelType(
                  ours ? ProxyChannel.class : EpollSocketChannel.class, InetSocketAddress.class)
              .eventLoopGroup(loop)
              .directExecutor()
              .usePlaintext()
              .build();
      return;
    }
    channel = null;
    int bound =
        NettyServerBuilder.forPort(0)
            .channelType(ours ? ProxyServerChannel.class : EpollServerSocketChannel.class)
            .bossEventLoopGroup(loop)
            .workerEventLoopGroup(loop)
            .directExecutor()
            .addService(
                ServerServiceDefinition.builder("Bench")
                    .addMethod(ECHO, ServerCalls.asyncUnaryCall(this::echo))
                    .build())
            .build()
            .start()
            .getPort();
    System.out.println(Client.ADDRESS + bound);
  }

  @Override
  public void send(int bytes) {
    unanswered.incrementAndGet();
  }

  @Override
  public int poll() {
    throw new UnsupportedOperationException("calls can only be awaited");
  }

  @Override
  public int await() {
    if (channel == null) {
      LockSupport.parkNanos(LOOK_NANOS);
      return served.getAndSet(0);
    }
    answered = new CompletableFuture<>();
    unmade.set(unanswered.get());
    for (int i = 0; i < AT_ONCE; i++) {
      call();
    }
    return answered.join();
  }

  @Override
  public void onNext(byte[] answer) {}

  @Override
  public void onError(Throwable failure) {
    answered.completeExceptionally(failure);
  }

  @Override
  public void onCompleted() {
    call();
    if (unanswered.decrementAndGet() == 0) {
      answered.complete(1);
    }
  }

  private void call() {
    if (channel != null && unmade.getAndDecrement() > 0) {
      ClientCalls.asyncUnaryCall(channel.newCall(ECHO, CallOptions.DEFAULT), request, this);
    }
  }

  private void echo(byte[] bytes, StreamObserver<byte[]> answers) {
    answers.onNext(bytes);
    answers.onCompleted();
    served.incrementAndGet();
  }

  private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
    @Override
    public InputStream stream(byte[] bytes) {
      return new ByteArrayInputStream(bytes);
    }

    @Override
    public byte[] parse(InputStream in) {
      try {
        return in.readNBytes(in.available());
      } catch (IOException failure) {
        throw new UncheckedIOException(failure);
      }
    }
  }
}
