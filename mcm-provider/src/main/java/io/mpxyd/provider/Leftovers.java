package io.mpxyd.provider;

/** Requests that the daemon will never complete, which the library flushes in its place. */
interface Leftovers {
  /** Describes the next one. False if there are no more. */
  boolean flushNext(CompletionView view);

  /** Called once, after the last. Returns whether it called the handler. */
  boolean onFlushed(CompletionHandler handler);
}
