package io.mpxyd.daemon.proxy.out;

/** What a sender knows of its peer's receives. It only serves to make rewinds rare. */
final class Credits {
  /** The receives that the peer last said were ready. */
  int ready;

  /** Begun and unfinished requests that each take one. */
  int used;

  /** With none known, one request still goes: its answer brings news either way. */
  int left() {
    return ready > used ? ready - used : used == 0 ? 1 : 0;
  }
}
