package io.mpxyd.protocol.link;

/** The first byte of a {@link LinkProof}, and the byte that ends a handshake. */
public final class LinkVerdict {
  public static final int USE = 0;

  /** At the end, from the daemon with the greater incarnation: the pair already has a link. */
  public static final int DUPLICATE = 1;

  /** In place of the listener's proof. */
  public static final int WRONG_KEY = 2;

  /** In place of the listener's proof: it does not know the dialled address as its own. */
  public static final int UNKNOWN_ADDRESS = 3;

  /** In place of the listener's proof: the dialler's address has all the links that it may. */
  public static final int TOO_MANY_LINKS = 4;

  /** In place of the dialler's proof: it will dial again, from the address of the link's rail. */
  public static final int WITHDRAWN = 5;

  private LinkVerdict() {}
}
