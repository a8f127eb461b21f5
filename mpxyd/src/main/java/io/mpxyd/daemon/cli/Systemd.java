package io.mpxyd.daemon.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.slf4j.LoggerFactory;

/** The sd_notify protocol: one datagram to the socket that NOTIFY_SOCKET names, if it names one. */
final class Systemd {
  private Systemd() {}

  static void tell(String state) {
    String name = System.getenv().getOrDefault("NOTIFY_SOCKET", "");
    if (name.isEmpty()) {
      return;
    }
    byte[] path = name.replaceFirst("^@", "\0").getBytes(UTF_8);
    byte[] address =
        ByteBuffer.allocate(Short.BYTES + path.length)
            .order(ByteOrder.nativeOrder())
            .putShort(Libc.AF_UNIX)
            .put(path)
            .array();
    byte[] message = state.getBytes(UTF_8);
    int socket = Libc.C.socket(Libc.AF_UNIX, Libc.SOCK_DGRAM, 0);
    if (socket < 0
        || Libc.C.connect(socket, address, address.length) < 0
        || Libc.C.write(socket, message, message.length) < 0) {
      String reason = Libc.lastError("Let the daemon's user write to that socket");
      LoggerFactory.getLogger(Systemd.class)
          .warn("cannot notify the service manager at {}: {}", name, reason);
    }
    if (socket >= 0) {
      Libc.C.close(socket);
    }
  }
}
