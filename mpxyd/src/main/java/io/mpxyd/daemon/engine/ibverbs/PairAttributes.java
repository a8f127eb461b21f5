package io.mpxyd.daemon.engine.ibverbs;

import io.mpxyd.channel.Errno;
import io.mpxyd.channel.NativeStruct;

/** One ibv_qp_attr, with the mask of the fields that have been set. It lasts for one call. */
final class PairAttributes {
  static final int INIT = 1;
  static final int READY_TO_RECEIVE = 2;
  static final int READY_TO_SEND = 3;
  static final int ERROR = 6;

  /** Each with its offset, its size and its bit in the mask. */
  enum Field {
    STATE(0, 4, 0),
    MTU(8, 4, 8),
    QUEUE_KEY(16, 4, 6),
    RECEIVE_PSN(20, 4, 12),
    SEND_PSN(24, 4, 16),
    PEER_NUMBER(28, 4, 20),
    ACCESS(32, 4, 3),
    PARTITION_INDEX(120, 2, 4),
    READS_OUT(126, 1, 13),
    READS_IN(127, 1, 17),
    NOT_READY_TIMER(128, 1, 15),
    PORT(129, 1, 5),
    ACK_TIMEOUT(130, 1, 9),
    RETRIES(131, 1, 10),
    NOT_READY_RETRIES(132, 1, 11);

    private final int at;
    private final int bytes;
    private final int bit;

    Field(int at, int bytes, int bit) {
      this.at = at;
      this.bytes = bytes;
      this.bit = bit;
    }
  }

  private static final int PATH_AT = 56;
  private static final int PATH_BIT = 7;

  private final NativeStruct attributes = cleared();
  private int mask;

  PairAttributes(int state) {
    set(Field.STATE, state);
  }

  static NativeStruct cleared() {
    NativeStruct scratch = NativeStruct.scratch();
    scratch.bytes.put(0, new byte[scratch.bytes.capacity()]);
    return scratch;
  }

  PairAttributes set(Field field, int value) {
    switch (field.bytes) {
      case 1 -> attributes.bytes.put(field.at, (byte) value);
      case 2 -> attributes.bytes.putShort(field.at, (short) value);
      default -> attributes.bytes.putInt(field.at, value);
    }
    mask |= 1 << field.bit;
    return this;
  }

  PairAttributes path(Way way) {
    way.put(attributes.bytes, PATH_AT);
    mask |= 1 << PATH_BIT;
    return this;
  }

  /** Returns 0 or an errno. */
  int applyTo(Ibverbs verbs, long pair) {
    return pair == 0 ? Errno.EINVAL : verbs.ibv_modify_qp(pair, attributes.address, mask);
  }
}
