package io.mpxyd.bench.client;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLServerSocketFactory;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;

/**
 * One SSLSocket of the JDK, with TLS 1.3 and our links' cipher. A message starts with its length.
 */
final class TlsTransport implements Transport {
  private final SSLSocket socket;
  private final DataInputStream in;
  private final ByteBuffer outgoing;
  private final byte[] incoming;

  private TlsTransport(Socket connected, int largestBytes) throws IOException {
    socket = (SSLSocket) connected;
    socket.setEnabledProtocols(new String[] {"TLSv1.3"});
    socket.setEnabledCipherSuites(new String[] {"TLS_AES_256_GCM_SHA384"});
    socket.setTcpNoDelay(true);
    socket.startHandshake();
    in = new DataInputStream(socket.getInputStream());
    outgoing = ByteBuffer.allocate(largestBytes);
    incoming = new byte[largestBytes];
  }

  /** With port 0 it listens, and prints the port. */
  static Transport open(int port, int largestBytes) throws IOException {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    if (port != 0) {
      return new TlsTransport(
          SSLSocketFactory.getDefault().createSocket(loopback, port), largestBytes);
    }
    try (ServerSocket door =
        SSLServerSocketFactory.getDefault().createServerSocket(0, 1, loopback)) {
      System.out.println(Client.ADDRESS + door.getLocalPort());
      return new TlsTransport(door.accept(), largestBytes);
    }
  }

  @Override
  public void send(int bytes) {
    int length = Math.max(Integer.BYTES, bytes);
    try {
      socket.getOutputStream().write(outgoing.putInt(0, length).array(), 0, length);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  @Override
  public int poll() {
    throw new UnsupportedOperationException("an SSLSocket can only wait");
  }

  @Override
  public int await() {
    try {
      in.readFully(incoming, 0, in.readInt() - Integer.BYTES);
      return 1;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
