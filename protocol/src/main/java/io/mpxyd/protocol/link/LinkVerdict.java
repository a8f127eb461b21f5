package io.mpxyd.protocol.link;

/** The first byte of a {@link LinkProof}. Only the first two come with a MAC. */
public final class LinkVerdict {
  public static final int USE = 0;

  /** From the daemon with the greater incarnation: the pair already has a link. */
  public static final int DUPLICATE = 1;

  public static final int WRONG_KEY = 2;

  /** The listener does not know the dialled address as its own. */
  public static final int UNKNOWN_ADDRESS = 3;

  private LinkVerdict() {}
}
