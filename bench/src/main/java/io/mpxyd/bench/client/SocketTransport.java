package io.mpxyd.bench.client;

import io.mpxyd.socket.ProxyServerSocketFactory;
import io.mpxyd.socket.ProxySocketFactory;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.net.Socket;
import javax.net.ServerSocketFactory;
import javax.net.SocketFactory;

/** A Socket, ours or the JDK's. All its messages have one length, and each is one write. */
final class SocketTransport implements Transport {
  private final InputStream in;
  private final OutputStream out;
  private final byte[] outgoing;
  private final byte[] incoming;

  /** With port 0 it listens, and prints the port. */
  SocketTransport(boolean ours, String host, int port, int bytes) throws IOException {
    Socket socket;
    if (port == 0) {
      ServerSocket door =
          (ours ? new ProxyServerSocketFactory() : ServerSocketFactory.getDefault())
              .createServerSocket(0);
      System.out.println(Client.ADDRESS + door.getLocalPort());
      socket = door.accept();
    } else {
      socket =
          (ours ? new ProxySocketFactory() : SocketFactory.getDefault()).createSocket(host, port);
    }
    socket.setTcpNoDelay(true);
    in = socket.getInputStream();
    out = socket.getOutputStream();
    outgoing = new byte[bytes];
    incoming = new byte[bytes];
  }

  @Override
  public void send(int bytes) {
    try {
      out.write(outgoing);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  @Override
  public int poll() {
    throw new UnsupportedOperationException("a socket can only wait");
  }

  @Override
  public int await() {
    try {
      if (in.readNBytes(incoming, 0, incoming.length) < incoming.length) {
        throw new IOException("the peer has gone");
      }
      return 1;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
