package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.link.LinkHello;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.List;
import java.util.random.RandomGenerator;
import javax.crypto.Mac;
import javax.crypto.SecretKey;

/** The two hellos of a handshake, and the proofs that are computed over both. */
record Greeting(ByteBuffer diallerHello, ByteBuffer listenerHello) {
  private static final String ALGORITHM = "HmacSHA256";

  /** The first use of the JDK's cryptography is slow, and must not happen on the engine. */
  static void warmUp(SecretKey key) {
    new Greeting(LinkHello.LAYOUT.allocate(), LinkHello.LAYOUT.allocate()).proof(key, true);
  }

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

  /** The role is in the MAC, so that neither side's proof can be reflected as the other's. */
  byte[] proof(SecretKey key, boolean byDialler) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(key);
      mac.update((byte) (byDialler ? 'D' : 'L'));
      mac.update(diallerHello.duplicate());
      mac.update(listenerHello.duplicate());
      return mac.doFinal();
    } catch (GeneralSecurityException absent) {
      throw new IllegalStateException(absent);
    }
  }

  boolean isProof(byte[] mac, List<SecretKey> keys, boolean byDialler) {
    return keys.stream().anyMatch(key -> MessageDigest.isEqual(mac, proof(key, byDialler)));
  }
}
