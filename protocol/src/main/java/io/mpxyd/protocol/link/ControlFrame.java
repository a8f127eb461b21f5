package io.mpxyd.protocol.link;

import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.mcm.Progress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A frame that is queued as it is, and goes before all WRs and WCs that are not yet in a batch. */
public sealed interface ControlFrame {
  /** Returns the offset after it. */
  int put(ByteBuffer buffer, int at);

  /** After the prefix, an mcm_msg. */
  record Cm(CmMessage message) implements ControlFrame {
    @Override
    public int put(ByteBuffer buffer, int at) {
      return LinkFrames.putCm(buffer, at, message);
    }
  }

  /** After the prefix, more private data for the CM frame that follows. */
  record Annex(ByteBuffer data) implements ControlFrame {
    static final int BYTES = LinkFrames.PREFIX_BYTES + Limits.ANNEX_BYTES;

    public static Annex get(ByteBuffer buffer, int at) {
      return new Annex(
          ByteBuffer.allocate(Limits.ANNEX_BYTES)
              .put(0, buffer, at + LinkFrames.PREFIX_BYTES, Limits.ANNEX_BYTES));
    }

    @Override
    public int put(ByteBuffer buffer, int at) {
      buffer.putInt(at, ImmediateWord.of(0, LinkFrames.ANNEX, 0)).putInt(at + 4, 0);
      buffer.put(at + LinkFrames.PREFIX_BYTES, data, 0, Limits.ANNEX_BYTES);
      return at + BYTES;
    }
  }

  /**
   * Moves a connection to this link. The side that asked for the connection sends it first, with a
   * new epoch each time, and the other answers with the same epoch.
   *
   * <p>8 epoch (u32), 12 placed bytes (u32), 16 placed (u64), 24 answered (u64). Flags: 1 partial,
   * 2 held.
   */
  record Resume(int connection, int epoch, Progress progress) implements ControlFrame {
    static final int BYTES = 32;

    private static final int PARTIAL = 1;
    private static final int HELD = 2;

    public static Resume get(ByteBuffer buffer, int at) {
      int flags = ImmediateWord.flags(buffer.getInt(at));
      return new Resume(
          LinkFrames.connection(buffer, at),
          buffer.getInt(at + 8),
          new Progress(
              buffer.getLong(at + 16),
              buffer.getInt(at + 12),
              (flags & PARTIAL) != 0,
              (flags & HELD) != 0,
              buffer.getLong(at + 24)));
    }

    @Override
    public int put(ByteBuffer buffer, int at) {
      int flags = (progress.partial() ? PARTIAL : 0) | (progress.held() ? HELD : 0);
      buffer.putInt(at, ImmediateWord.of(flags, LinkFrames.RESUME, 0)).putInt(at + 4, connection);
      buffer.putInt(at + 8, epoch).putInt(at + 12, progress.placedBytes());
      buffer.putLong(at + 16, progress.placed()).putLong(at + 24, progress.answered());
      return at + BYTES;
    }
  }

  /**
   * Where the sender is on its RDMA fabric, and the token that datagrams for it must carry.
   *
   * <p>8 token (u64), 16 an mcm_addr. The slot is its port's MTU. Flags: 1 asks for the receiver's
   * own, 2 the port is up, 4 it is RoCE, 8 it needs a global route header.
   */
  record Verbs(
      boolean asks,
      boolean up,
      boolean ethernet,
      boolean global,
      int mtu,
      McmAddress address,
      long token)
      implements ControlFrame {
    static final int BYTES = 44;
    private static final int ASKS = 1;
    private static final int UP = 2;
    private static final int ETHERNET = 4;
    private static final int GLOBAL = 8;

    public static Verbs get(ByteBuffer buffer, int at) {
      int word = buffer.getInt(at);
      int flags = ImmediateWord.flags(word);
      return new Verbs(
          (flags & ASKS) != 0,
          (flags & UP) != 0,
          (flags & ETHERNET) != 0,
          (flags & GLOBAL) != 0,
          ImmediateWord.slot(word),
          McmAddress.get(buffer, at + 16),
          buffer.getLong(at + 8));
    }

    @Override
    public int put(ByteBuffer buffer, int at) {
      int flags =
          (asks ? ASKS : 0) | (up ? UP : 0) | (ethernet ? ETHERNET : 0) | (global ? GLOBAL : 0);
      buffer.putInt(at, ImmediateWord.of(flags, LinkFrames.VERBS, mtu)).putInt(at + 4, 0);
      address.put(buffer.putLong(at + 8, token), at + 16);
      return at + BYTES;
    }
  }

  /**
   * Each side's first frame on a link. The session grows whenever the sender has given up on the
   * receiver, and so has forgotten their connections.
   *
   * <p>8 session (u64), 16 eight rails of an IP address (16 bytes) and a port (u16). The slot is
   * the number of rails in use.
   */
  record Join(long session, List<InetSocketAddress> rails) implements ControlFrame {
    private static final int RAILS_AT = 16;
    private static final int IP_BYTES = 16;
    private static final int RAIL_BYTES = IP_BYTES + 2;

    static final int BYTES = RAILS_AT + Limits.MAX_RAILS * RAIL_BYTES;

    public static Join get(ByteBuffer buffer, int at) {
      int count = ImmediateWord.slot(buffer.getInt(at));
      if (count < 1 || count > Limits.MAX_RAILS) {
        throw new ProtocolViolation("a JOIN names no rail, or more than 8");
      }
      List<InetSocketAddress> rails = new ArrayList<>();
      for (int rail = at + RAILS_AT; rails.size() < count; rail += RAIL_BYTES) {
        byte[] ip = new byte[IP_BYTES];
        buffer.get(rail, ip);
        rails.add(IpAddresses.decode(ip, buffer.getChar(rail + IP_BYTES)));
      }
      return new Join(buffer.getLong(at + 8), rails);
    }

    @Override
    public int put(ByteBuffer buffer, int at) {
      buffer.put(at, new byte[BYTES]);
      buffer
          .putInt(at, ImmediateWord.of(0, LinkFrames.JOIN, rails.size()))
          .putLong(at + 8, session);
      for (int i = 0; i < rails.size(); i++) {
        int rail = at + RAILS_AT + i * RAIL_BYTES;
        buffer.put(rail, IpAddresses.encode(rails.get(i).getAddress()));
        buffer.putShort(rail + IP_BYTES, (short) rails.get(i).getPort());
      }
      return at + BYTES;
    }
  }
}
