package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.Layout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** CONNECT_ANY: a CONNECT, and up to seven further addresses of its host. The rest are zeros. */
public final class MixConnectAny {
  public static final Layout LAYOUT = new Layout("mix_connect_any", 250);
  public static final int CONNECT_AT = LAYOUT.nested("connect", MixConnect.LAYOUT);
  public static final Field.Bytes OTHER_IPS = LAYOUT.bytes("other_ips", 112);

  private static final int IP_BYTES = 16;

  private MixConnectAny() {}

  /** Those that do not fit are left out. */
  public static void putOthers(ByteBuffer request, List<InetAddress> others) {
    ByteBuffer ips = ByteBuffer.allocate(OTHER_IPS.size());
    others.stream().limit(OTHER_IPS.size() / IP_BYTES).map(IpAddresses::encode).forEach(ips::put);
    OTHER_IPS.put(request, 0, ips.array());
  }

  public static List<InetSocketAddress> others(ByteBuffer request) {
    byte[] ips = OTHER_IPS.get(request, 0);
    return IntStream.range(0, ips.length / IP_BYTES)
        .mapToObj(i -> Arrays.copyOfRange(ips, i * IP_BYTES, (i + 1) * IP_BYTES))
        .takeWhile(ip -> !Arrays.equals(ip, new byte[IP_BYTES]))
        .map(ip -> IpAddresses.decode(ip, MixConnect.DAEMON_PORT.get(request)))
        .toList();
  }
}
