package io.mpxyd.tools.streams;

import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.ByteStream;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.console.Failure;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/** Joins TCP connections to streams, with two threads each. It returns only by failing. */
public final class Forwarder {
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final int BACKLOG = 1024;

  private Forwarder() {}

  public static void fromTcp(Adapter adapter, InetSocketAddress tcp, Address to, Guests guests) {
    CompletableFuture<ProxyException> lost = new CompletableFuture<>();
    try (ServerSocketChannel door = ServerSocketChannel.open()) {
      door.bind(tcp, BACKLOG);
      Console.progress(
          "listening on " + IpAddresses.format((InetSocketAddress) door.getLocalAddress()));
      Thread main = Thread.currentThread();
      var unused = lost.thenRun(main::interrupt);
      while (true) {
        SocketChannel socket = door.accept();
        Pump.start(() -> dial(socket, adapter, to, guests, lost));
      }
    } catch (IOException failure) {
      throw lost.isDone()
          ? lost.join()
          : new Failure("cannot listen on " + IpAddresses.format(tcp), failure);
    }
  }

  public static void toTcp(Listener listener, InetSocketAddress tcp, Guests guests) {
    Console.progress("listening on " + listener.address());
    while (true) {
      ConnectionRequest request = guests.awaitRequest(listener);
      Pump.start(() -> answer(request, tcp));
    }
  }

  private static void dial(
      SocketChannel socket,
      Adapter adapter,
      Address to,
      Guests guests,
      CompletableFuture<ProxyException> lost) {
    try {
      if (admits(guests, socket)) {
        join(socket, Guests.visit(adapter, to, PATIENCE));
      }
    } catch (IOException | ProxyException failure) {
      if (failure instanceof ProxyException ours && ours.code() == ErrorCode.DAEMON_LOST) {
        lost.complete(ours);
      } else {
        Console.progress(String.valueOf(failure.getMessage()));
      }
    }
    reset(socket);
  }

  private static boolean admits(Guests guests, SocketChannel socket) throws IOException {
    if (guests.everyone()) {
      return true;
    }
    String from = IpAddresses.format((InetSocketAddress) socket.getRemoteAddress());
    OptionalLong uid = TcpOwner.of(socket);
    if (uid.isEmpty()) {
      Console.progress(
          "refused %s, whose user is unknown as it is on another host or has hung up: see --allow any"
              .formatted(from));
    }
    return uid.isPresent() && guests.admits(uid.getAsLong(), from);
  }

  private static void answer(ConnectionRequest request, InetSocketAddress tcp) {
    SocketChannel socket;
    try {
      socket = SocketChannel.open(tcp);
    } catch (IOException failure) {
      Console.progress("cannot reach " + IpAddresses.format(tcp) + ": " + failure.getMessage());
      request.reject("its TCP service does not answer".getBytes(StandardCharsets.UTF_8));
      return;
    }
    try {
      join(socket, ByteStream.startAccept(request));
    } catch (IOException | ProxyException failure) {
      Console.progress(String.valueOf(failure.getMessage()));
    }
    reset(socket);
  }

  /** An end is passed on as an end, and a failure as a failure. */
  private static void join(SocketChannel socket, ByteStream stream) throws IOException {
    Thread sender = Pump.start(() -> send(socket, stream));
    try {
      socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
      Optional<IOException> unwritten = Pump.run(stream, socket);
      if (unwritten.isPresent()) {
        throw unwritten.get();
      }
      socket.shutdownOutput();
      sender.join();
      socket.close();
      stream.startClose();
    } catch (IOException | InterruptedException failure) {
      boolean news = stream.isOpen();
      stream.abort();
      if (news) {
        throw new IOException(failure.getMessage(), failure);
      }
    }
  }

  private static void send(SocketChannel socket, ByteStream stream) {
    try {
      if (Pump.run(socket, stream).isEmpty()) {
        stream.shutdownOutput();
      }
    } catch (IOException | ProxyException failure) {
      stream.abort();
      reset(socket);
    }
  }

  private static void reset(SocketChannel socket) {
    try (socket) {
      socket.setOption(StandardSocketOptions.SO_LINGER, 0);
    } catch (IOException closed) {
      // It has ended in order.
    }
  }
}
