package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** STREAM_CREATE and STREAM_GROW, each with a memfd, and the events about a stream's memory. */
public final class MixStream {
  /** STREAM_CREATE's argument: the end of the session closes it, as a process's does a socket. */
  public static final int CLOSE_ON_EXIT = 1;

  /** STREAM_GROW's argument for the ring that the client reads. */
  public static final int INBOUND = 1;

  public static final Layout LAYOUT = new Layout("mix_stream", 24);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned QP_ID = LAYOUT.u32("qp_id");
  public static final Field.Unsigned SIZE = LAYOUT.u32("size");
  public static final Field.Unsigned OUT_BIT = LAYOUT.u32("out_bit");
  public static final Field.Unsigned IN_BIT = LAYOUT.u32("in_bit");

  private MixStream() {}
}
