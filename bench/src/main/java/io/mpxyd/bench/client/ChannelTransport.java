package io.mpxyd.bench.client;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.MessageChannel;
import java.nio.ByteBuffer;
import java.time.Duration;

/** A MessageChannel. Like Aeron's, its receiver copies each message out of the ring. */
final class ChannelTransport implements Transport, MessageChannel.Handler {
  private final MessageChannel channel;
  private final ByteBuffer source;
  private final ByteBuffer target;

  /** With port 0 it listens, and prints the port. */
  ChannelTransport(String host, int port, int largestBytes) {
    Adapter adapter = Adapter.open();
    source = ByteBuffer.allocateDirect(largestBytes);
    target = ByteBuffer.allocateDirect(largestBytes);
    if (port == 0) {
      Listener listener = adapter.listen(0);
      System.out.println(Client.ADDRESS + listener.address().port());
      channel = MessageChannel.accept(adapter, listener, ProxyTransport.PATIENCE);
    } else {
      Address address =
          host.equals("127.0.0.1") ? Address.local(port) : Address.parse(host + "/" + port);
      channel = MessageChannel.connect(adapter, address, ProxyTransport.PATIENCE);
    }
  }

  @Override
  public void send(int bytes) {
    channel.send(source.clear().limit(bytes));
  }

  @Override
  public int poll() {
    return channel.receive(this, Duration.ZERO);
  }

  @Override
  public int await() {
    return channel.receive(this, ProxyTransport.PATIENCE);
  }

  @Override
  public void onMessage(ByteBuffer message) {
    target.put(0, message, message.position(), message.remaining());
  }
}
