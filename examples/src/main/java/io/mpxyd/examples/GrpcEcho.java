package io.mpxyd.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.mpxyd.netty.ProxyChannel;
import io.mpxyd.netty.ProxyEventLoopGroup;
import io.mpxyd.netty.ProxyServerChannel;
import io.mpxyd.provider.Adapter;
import io.netty.channel.EventLoopGroup;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;

/** gRPC on the Netty transport. With PORT it serves, and with HOST PORT it makes one call. */
public final class GrpcEcho {
  /** In place of generated code. */
  public static final MethodDescriptor<String, String> ECHO =
      MethodDescriptor.newBuilder(new Text(), new Text())
          .setType(MethodDescriptor.MethodType.UNARY)
          .setFullMethodName("Echo/Echo")
          .build();

  private GrpcEcho() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    int port = Integer.parseInt(args[args.length - 1]);
    try (Adapter adapter = Adapter.open()) {
      EventLoopGroup loops = new ProxyEventLoopGroup(adapter, 1);
      if (args.length == 1) {
        Server server = serverAt(port, loops).addService(service()).build().start();
        System.out.println("listening on port " + server.getPort());
        server.awaitTermination();
      } else {
        ManagedChannel channel = channelTo(args[0], port, loops).usePlaintext().build();
        System.out.println(
            ClientCalls.blockingUnaryCall(channel, ECHO, CallOptions.DEFAULT, "Hello"));
        channel.shutdownNow();
      }
      loops.shutdownGracefully().sync();
    }
  }

  public static NettyServerBuilder serverAt(int port, EventLoopGroup loops) {
    return NettyServerBuilder.forAddress(new InetSocketAddress(port))
        .channelType(ProxyServerChannel.class)
        .bossEventLoopGroup(loops)
        .workerEventLoopGroup(loops);
  }

  public static NettyChannelBuilder channelTo(String host, int port, EventLoopGroup loops) {
    return NettyChannelBuilder.forAddress(host, port)
        .channelType(ProxyChannel.class, InetSocketAddress.class)
        .eventLoopGroup(loops);
  }

  private static ServerServiceDefinition service() {
    ServerCalls.UnaryMethod<String, String> echo =
        (text, answers) -> {
          answers.onNext(text);
          answers.onCompleted();
        };
    return ServerServiceDefinition.builder("Echo")
        .addMethod(ECHO, ServerCalls.asyncUnaryCall(echo))
        .build();
  }

  private static final class Text implements MethodDescriptor.Marshaller<String> {
    @Override
    public InputStream stream(String text) {
      return new ByteArrayInputStream(text.getBytes(UTF_8));
    }

    @Override
    public String parse(InputStream bytes) {
      try {
        return new String(bytes.readAllBytes(), UTF_8);
      } catch (IOException failure) {
        throw new UncheckedIOException(failure);
      }
    }
  }
}
