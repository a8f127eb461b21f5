package io.mpxyd.socket;

import io.mpxyd.provider.Adapter;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import javax.net.SocketFactory;

/**
 * Makes sockets that are {@link io.mpxyd.provider.ByteStream}s. A host means that host's daemon,
 * and a port one of that daemon's, on which a {@link ProxyServerSocketFactory}'s socket listens. A
 * local address and port choose nothing.
 */
public final class ProxySocketFactory extends SocketFactory {
  private final Attachment attachment;

  /** Its sockets share one adapter with those of all such factories, as Adapter.open() finds it. */
  public ProxySocketFactory() {
    attachment = Attachment.SHARED;
  }

  /** Its sockets belong to that adapter. */
  public ProxySocketFactory(Adapter adapter) {
    attachment = new Attachment(adapter);
  }

  @Override
  public Socket createSocket() throws IOException {
    return new StreamSocket(attachment).outside();
  }

  @Override
  public Socket createSocket(String host, int port) throws IOException {
    return connected(new InetSocketAddress(host, port));
  }

  @Override
  public Socket createSocket(InetAddress host, int port) throws IOException {
    return connected(new InetSocketAddress(host, port));
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress localHost, int localPort)
      throws IOException {
    return createSocket(host, port);
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort)
      throws IOException {
    return createSocket(host, port);
  }

  private Socket connected(InetSocketAddress address) throws IOException {
    Socket socket = createSocket();
    socket.connect(address);
    return socket;
  }
}
