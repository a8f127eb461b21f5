package io.mpxyd.protocol;

import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/** IP addresses on the wire, where all take 16 bytes, and in messages. */
public final class IpAddresses {
  private IpAddresses() {}

  /** An IPv4 address takes its mapped form, ::ffff:a.b.c.d. */
  public static byte[] encode(InetAddress address) {
    byte[] bytes = address.getAddress();
    return bytes.length == 16
        ? bytes
        : ByteBuffer.allocate(16).putShort(10, (short) -1).put(12, bytes).array();
  }

  public static InetSocketAddress decode(byte[] ip, int port) {
    try {
      return new InetSocketAddress(InetAddress.getByAddress(ip), port);
    } catch (UnknownHostException wrongLength) {
      throw new IllegalArgumentException(wrongLength);
    }
  }

  /** Whether the address begins with that many bits of the network's. */
  public static boolean isInNetwork(InetAddress address, InetAddress network, int bits) {
    byte[] bytes = address.getAddress();
    BigInteger differing = new BigInteger(1, bytes).xor(new BigInteger(1, network.getAddress()));
    return bytes.length == network.getAddress().length
        && differing.bitLength() <= Byte.SIZE * bytes.length - bits;
  }

  /** ADDRESS:PORT, with IPv6 in brackets, and no name look-up. */
  public static String format(InetSocketAddress address) {
    String host = address.getAddress().getHostAddress();
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
  }
}
