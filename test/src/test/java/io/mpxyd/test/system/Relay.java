package io.mpxyd.test.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mpxyd.provider.Address;
import io.mpxyd.provider.Listener;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;

/** Carries TCP streams between two daemons, until it is told to fall silent or to cut them. */
public final class Relay implements AutoCloseable {
  private final ServerSocket entrance = new ServerSocket(0, 16, InetAddress.getLoopbackAddress());
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private volatile boolean silent;
  private volatile boolean refusing;
  private volatile CountDownLatch gate = new CountDownLatch(0);

  public Relay() throws IOException {}

  public int port() {
    return entrance.getLocalPort();
  }

  /** That listener's port, on whatever daemon this leads to. */
  Address addressOf(Listener listener) {
    return Address.parse("127.0.0.1:%d/%d".formatted(port(), listener.address().port()));
  }

  /** Until this is called, streams connect and nothing answers. */
  public Relay leadTo(int daemonPort) {
    Background.call(
        () -> {
          while (true) {
            Socket in = keep(entrance.accept());
            if (refusing) {
              in.close();
              continue;
            }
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

  /** Stops reading until the result is closed, so that the daemons' sockets fill. */
  AutoCloseable hold() {
    gate = new CountDownLatch(1);
    return gate::countDown;
  }

  /** From now on no byte passes, nor does a hang-up. */
  void fallSilent() {
    silent = true;
  }

  /** Ends the present streams. New ones are carried. */
  void cut() throws IOException {
    closeStreams();
    silent = false;
    refusing = false;
  }

  /** Ends the present streams, and hangs up on new ones. */
  void refuse() throws IOException {
    refusing = true;
    closeStreams();
  }

  private void closeStreams() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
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

  private Void copy(Socket from, Socket to) throws IOException, InterruptedException {
    byte[] buffer = new byte[64 << 10];
    for (int bytes = from.getInputStream().read(buffer);
        !silent;
        bytes = from.getInputStream().read(buffer)) {
      gate.await();
      if (bytes < 0) {
        to.shutdownOutput();
        break;
      }
      to.getOutputStream().write(buffer, 0, bytes);
    }
    return null;
  }
}
