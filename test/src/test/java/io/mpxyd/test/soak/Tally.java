package io.mpxyd.test.soak;

/** What a client tells the soak. Each line of its output begins with one of these. */
public enum Tally {
  /** Followed by how many more have completed and been checked. */
  REQUESTS,
  /** A conversation that the client dialled has run to its orderly end. */
  CONVERSATION,
  /** Followed by the peer's number, the times of the dial and of the end, and the cause. */
  BREAK,
  FAILED_DIAL,

  /** An endpoint has ended as it should, because its file or its peer's was cut short. */
  FAILED_COPY,

  LOST,
  REPEATED,
  CORRUPT,
  /** Followed by an {@link Order}'s line, which the client has now carried out. */
  OBEYED;

  void report(Object details) {
    System.out.println(this + " " + details);
  }
}
