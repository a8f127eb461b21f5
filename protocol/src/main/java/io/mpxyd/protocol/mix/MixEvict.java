package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/**
 * EVICT: ends sessions. Its req_id says what the subject is. Only for the administrator's socket.
 */
public final class MixEvict {
  public static final int CLIENT = 1;
  public static final int PROCESS = 2;
  public static final int USER = 3;

  /** The subject is a user, who is refused no longer. No session ends. */
  public static final int READMIT = 4;

  /** 365 days. */
  public static final long LONGEST_REFUSAL_MS = 31_536_000_000L;

  public static final Layout LAYOUT = new Layout("mix_evict", 284);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned SUBJECT = LAYOUT.u64("subject");
  public static final Field.Unsigned REFUSE_MS = LAYOUT.u64("refuse_ms");
  public static final Field.Unsigned CLIENTS = LAYOUT.u32("clients");
  public static final Field.Chars REASON = LAYOUT.chars("reason", 256);

  private MixEvict() {}
}
