package io.mpxyd.protocol.mcm;

/** The word that announces a ring write: flags in the top byte, then the type, then the slot. */
public final class ImmediateWord {
  public static final int TYPE_WR = 1;
  public static final int TYPE_WC = 2;

  private ImmediateWord() {}

  public static int of(int flags, int type, int slot) {
    return flags << 24 | type << 16 | slot;
  }

  public static int flags(int word) {
    return word >>> 24;
  }

  public static int type(int word) {
    return (word >>> 16) & 0xff;
  }

  public static int slot(int word) {
    return word & 0xffff;
  }
}
