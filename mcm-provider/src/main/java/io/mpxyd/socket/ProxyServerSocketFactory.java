package io.mpxyd.socket;

import io.mpxyd.provider.Adapter;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import javax.net.ServerSocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * Makes server sockets that listen on the daemon's ports. One that is bound to a loopback address
 * takes only its own daemon's clients, and any other those of the whole cluster.
 */
public final class ProxyServerSocketFactory extends ServerSocketFactory {
  private final Attachment attachment;

  /** Its sockets share one adapter with those of all such factories, as Adapter.open() finds it. */
  public ProxyServerSocketFactory() {
    attachment = Attachment.SHARED;
  }

  /** Its sockets belong to that adapter. */
  public ProxyServerSocketFactory(Adapter adapter) {
    attachment = new Attachment(adapter);
  }

  @Override
  public ServerSocket createServerSocket() {
    return new ServerSocket(new ListeningSocket(attachment)) {
      @Override
      public Socket accept() throws IOException {
        if (isClosed() || !isBound()) {
          throw new SocketException(isClosed() ? "Socket is closed" : "Socket is not bound yet");
        }
        Socket accepted = new StreamSocket(attachment).outside();
        implAccept(accepted);
        return accepted;
      }
    };
  }

  @Override
  public ServerSocket createServerSocket(int port) throws IOException {
    return createServerSocket(port, 0);
  }

  @Override
  public ServerSocket createServerSocket(int port, int backlog) throws IOException {
    return createServerSocket(port, backlog, null);
  }

  @Override
  public ServerSocket createServerSocket(int port, int backlog, @Nullable InetAddress address)
      throws IOException {
    ServerSocket socket = createServerSocket();
    socket.bind(new InetSocketAddress(address, port), backlog);
    return socket;
  }
}
