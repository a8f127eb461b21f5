package io.mpxyd.test.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Carries TCP streams between two daemons, until it is told to fall silent or to cut them. */
final class Relay implements AutoCloseable {
  private final ServerSocket entrance = new ServerSocket(0, 16, InetAddress.getLoopbackAddress());
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private volatile boolean silent;

  Relay() throws IOException {}

  int port() {
    return entrance.getLocalPort();
  }

  /** Until this is called, streams connect and nothing answers. */
  Relay leadTo(int daemonPort) {
    Background.call(
        () -> {
          while (true) {
            Socket in = keep(entrance.accept());
            Socket out = keep(new Socket(InetAddress.getLoopbackAddress(), daemonPort));
            Background.call(() -> copy(in, out));
            Background.call(() -> copy(out, in));
          }
        });
    return this;
  }

  /** Answers one stream as a program that is not mpxyd. */
  void answerWith(String greeting) {
    Background.call(
        () -> {
          keep(entrance.accept()).getOutputStream().write(greeting.getBytes(UTF_8));
          return null;
        });
  }

  /** From now on no byte passes, nor does a hang-up. */
  void fallSilent() {
    silent = true;
  }

  /** Ends the present streams. New ones are carried. */
  void cut() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
    silent = false;
  }

  @Override
  public void close() throws IOException {
    entrance.close();
    cut();
  }

  private Socket keep(Socket socket) throws IOException {
    sockets.add(socket);
    socket.setTcpNoDelay(true);
    return socket;
  }

  private Void copy(Socket from, Socket to) throws IOException {
    byte[] buffer = new byte[64 << 10];
    for (int bytes = from.getInputStream().read(buffer);
        !silent;
        bytes = from.getInputStream().read(buffer)) {
      if (bytes < 0) {
        to.shutdownOutput();
        break;
      }
      to.getOutputStream().write(buffer, 0, bytes);
    }
    return null;
  }
}
