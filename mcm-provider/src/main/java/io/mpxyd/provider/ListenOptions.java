package io.mpxyd.provider;

import org.jspecify.annotations.Nullable;

/** How to listen. Immutable: each method returns a changed copy. */
public final class ListenOptions {
  private static final ListenOptions DEFAULTS = new ListenOptions(1024, null, false);

  final int backlog;
  final @Nullable CompletionQueue completions;
  final boolean localOnly;

  private ListenOptions(int backlog, @Nullable CompletionQueue completions, boolean localOnly) {
    this.backlog = backlog;
    this.completions = completions;
    this.localOnly = localOnly;
  }

  /** A backlog of 1024, with requests taken from the listener itself. */
  public static ListenOptions defaults() {
    return DEFAULTS;
  }

  /** How many requests may await an answer, 1 to 65535. Further ones are refused at once. */
  public ListenOptions backlog(int requests) {
    return new ListenOptions(Checks.inRange("backlog", requests, 1, 65535), completions, localOnly);
  }

  /** Hands requests to {@link CompletionHandler#onConnectionRequest} on that queue instead. */
  public ListenOptions completions(CompletionQueue queue) {
    return new ListenOptions(backlog, queue, localOnly);
  }

  /** Only the clients of this daemon can connect. To other hosts the port seems to be free. */
  public ListenOptions localOnly() {
    return new ListenOptions(backlog, completions, true);
  }
}
