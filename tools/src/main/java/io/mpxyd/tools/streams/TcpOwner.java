package io.mpxyd.tools.streams;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;

/** Asks the kernel whose the other end of a TCP connection is. */
final class TcpOwner {
  private static final int LOCAL = 1;
  private static final int REMOTE = 2;
  private static final int UID = 7;
  private static final int INODE = 9;

  private TcpOwner() {}

  /** Empty if that is on another host, or has been closed: then the kernel says root. */
  static OptionalLong of(SocketChannel accepted) throws IOException {
    SocketAddress theirs = accepted.getRemoteAddress();
    for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
      for (String line : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
        String[] cells = line.strip().split("\\s+", -1);
        if (cells[LOCAL].contains(":")
            && parse(cells[LOCAL]).equals(theirs)
            && parse(cells[REMOTE]).equals(accepted.getLocalAddress())
            && !(cells[INODE].equals("0") && cells[UID].equals("0"))) {
          return OptionalLong.of(Long.parseLong(cells[UID]));
        }
      }
    }
    return OptionalLong.empty();
  }

  /** The address is in words of this machine's byte order. */
  private static InetSocketAddress parse(String cell) throws IOException {
    int colon = cell.indexOf(':');
    ByteBuffer ip = ByteBuffer.allocate(colon / 2).order(ByteOrder.nativeOrder());
    for (int at = 0; at < colon; at += 8) {
      ip.putInt(Integer.parseUnsignedInt(cell, at, at + 8, 16));
    }
    return new InetSocketAddress(
        InetAddress.getByAddress(ip.array()), Integer.parseInt(cell.substring(colon + 1), 16));
  }
}
