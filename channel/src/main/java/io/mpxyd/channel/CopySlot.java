package io.mpxyd.channel;

/**
 * The offsets in a slot of a copy {@link Ring}, in which the daemon orders its client to move bytes
 * between one of the client's regions and the staging. The client carries the orders out in turn,
 * and releases each when it is done.
 */
public final class CopySlot {
  public static final int BYTES = 32;

  /** One of the kinds below (u8). */
  public static final int KIND = 0;

  /** The daemon writes {@link #DONE}, and the client may write a failure over it (u8). */
  public static final int OUTCOME = 1;

  /** Unless it is 0, this order fails too if the one so many places earlier has (u16). */
  public static final int FOLLOWS = 2;

  public static final int LENGTH = 4;
  public static final int REGION = 8;

  /** The id of the region that serves as staging (u32). */
  public static final int STAGING = 12;

  public static final int REGION_OFFSET = 16;
  public static final int STAGING_OFFSET = 24;

  /** From the region to the staging. */
  public static final int FETCH = 1;

  /** From the staging to the region, the last byte last. */
  public static final int STORE = 2;

  /** The staging has the addend (u64), and gets the word's old value in its place. */
  public static final int FETCH_AND_ADD = 3;

  /** The staging has the expected value and its replacement, and gets the old value likewise. */
  public static final int COMPARE_AND_SWAP = 4;

  /** Endpoints wait for staging that others hold: add some, if possible. It has no other field. */
  public static final int MORE_STAGING = 5;

  public static final int DONE = 0;

  /** An outcome: the region's pages could not be read or written. */
  public static final int FAULTED = 1;

  /** An outcome: the program has freed the region's memory. */
  public static final int FREED = 2;

  private CopySlot() {}
}
