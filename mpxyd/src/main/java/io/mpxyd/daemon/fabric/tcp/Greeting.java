package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.link.LinkHello;
import io.mpxyd.protocol.link.Noise;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.random.RandomGenerator;
import javax.crypto.SecretKey;

/** The two hellos of a handshake. */
record Greeting(ByteBuffer diallerHello, ByteBuffer listenerHello) {
  /** The other is the address that was dialled; or, from the listener, where the dial came from. */
  static ByteBuffer hello(
      long incarnation, InetSocketAddress own, InetSocketAddress other, RandomGenerator random) {
    ByteBuffer hello = LinkHello.LAYOUT.allocate();
    LinkHello.MAGIC.put(hello, LinkFrames.MAGIC);
    LinkHello.MIN_VER.put(hello, LinkFrames.VERSION);
    LinkHello.MAX_VER.put(hello, LinkFrames.VERSION);
    LinkHello.INCARNATION.put(hello, incarnation);
    byte[] nonce = new byte[LinkHello.NONCE.size()];
    random.nextBytes(nonce);
    LinkHello.NONCE.put(hello, 0, nonce);
    LinkHello.OWN_IP.put(hello, 0, IpAddresses.encode(own.getAddress()));
    LinkHello.OWN_PORT.put(hello, own.getPort());
    LinkHello.DIALLED_IP.put(hello, 0, IpAddresses.encode(other.getAddress()));
    LinkHello.DIALLED_PORT.put(hello, other.getPort());
    return hello;
  }

  InetSocketAddress dialled() {
    return IpAddresses.decode(
        LinkHello.DIALLED_IP.get(diallerHello, 0), LinkHello.DIALLED_PORT.get(diallerHello));
  }

  /** Where the listener saw the dial come from. */
  InetAddress diallerSeenAt() {
    return IpAddresses.decode(LinkHello.DIALLED_IP.get(listenerHello, 0), 0).getAddress();
  }

  static InetSocketAddress ownAddress(ByteBuffer hello) {
    return IpAddresses.decode(LinkHello.OWN_IP.get(hello, 0), LinkHello.OWN_PORT.get(hello));
  }

  boolean agreesOnClear() {
    int shared = LinkHello.FEATURES.get(diallerHello) & LinkHello.FEATURES.get(listenerHello);
    return (shared & LinkHello.ALLOWS_CLEAR) != 0;
  }

  /** Under the dialler's key. */
  Noise startNoise(SecretKey key) {
    return new Noise(key.getEncoded(), bytesOf(diallerHello), bytesOf(listenerHello));
  }

  private static byte[] bytesOf(ByteBuffer hello) {
    byte[] bytes = new byte[hello.capacity()];
    hello.get(0, bytes);
    return bytes;
  }
}
