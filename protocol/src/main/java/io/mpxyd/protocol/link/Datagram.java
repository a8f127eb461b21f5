package io.mpxyd.protocol.link;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;
import java.nio.ByteBuffer;

/** What precedes each datagram's payload, in the stream that DATAGRAMS frames carry. */
public final class Datagram {
  public static final int MTU = 4096;

  /** The room for a global route header, at the start of each receive. */
  public static final int GRH_BYTES = 40;

  /** The most of the stream that one frame carries. */
  public static final int MAX_FRAME_BYTES = 8192;

  public static final Layout LAYOUT = new Layout("link_datagram", 19);
  public static final Field.Unsigned LENGTH = LAYOUT.u16("length");
  public static final Field.Unsigned FLAGS = LAYOUT.u8("flags");
  public static final Field.Unsigned TARGET = LAYOUT.u32("target");
  public static final Field.Unsigned SOURCE = LAYOUT.u32("source");
  public static final Field.Unsigned QKEY = LAYOUT.u32("qkey");
  public static final Field.Unsigned IMMEDIATE = LAYOUT.u32("immediate");
  public static final int BYTES = LAYOUT.size();

  private Datagram() {}

  /** Of the one at that offset, with its payload. */
  public static int size(ByteBuffer buffer, int at) {
    return BYTES + LENGTH.get(buffer, at);
  }
}
