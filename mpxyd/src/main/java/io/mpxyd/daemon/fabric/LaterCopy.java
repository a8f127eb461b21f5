package io.mpxyd.daemon.fabric;

import io.mpxyd.daemon.memory.Spans;

/** Lets a large copy within this host end in a later turn. */
public interface LaterCopy {
  /**
   * If true, it will copy and tell the landing, and until then its lane delivers nothing more.
   *
   * @param isResult whether the bytes answer a request, so that no answer may pass them either
   */
  boolean takes(Spans target, Spans source, Landing landing, boolean isResult);

  /** Whether the other end waits for such a copy, and so delivers no answers itself. */
  boolean holdsOtherEnd();
}
