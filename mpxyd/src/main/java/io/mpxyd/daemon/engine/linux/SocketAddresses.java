package io.mpxyd.daemon.engine.linux;

import io.mpxyd.protocol.IpAddresses;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** struct sockaddr_in and sockaddr_in6. */
final class SocketAddresses {
  static final int MAX_BYTES = 28;

  private static final short AF_INET = 2;
  private static final short AF_INET6 = 10;

  private SocketAddresses() {}

  static int family(InetSocketAddress address) {
    return address.getAddress() instanceof Inet6Address ? AF_INET6 : AF_INET;
  }

  static byte[] encode(InetSocketAddress address) {
    ByteBuffer bytes = ByteBuffer.allocate(MAX_BYTES).putShort(2, (short) address.getPort());
    bytes.order(ByteOrder.nativeOrder()).putShort(0, (short) family(address));
    if (address.getAddress() instanceof Inet6Address ip) {
      bytes.put(8, ip.getAddress()).putInt(24, ip.getScopeId());
    } else {
      bytes.put(4, address.getAddress().getAddress());
    }
    return bytes.array();
  }

  static InetSocketAddress decode(byte[] struct) {
    boolean v6 = ByteBuffer.wrap(struct).order(ByteOrder.nativeOrder()).getShort(0) == AF_INET6;
    byte[] ip = v6 ? Arrays.copyOfRange(struct, 8, 24) : Arrays.copyOfRange(struct, 4, 8);
    return IpAddresses.decode(ip, ByteBuffer.wrap(struct).getChar(2));
  }
}
