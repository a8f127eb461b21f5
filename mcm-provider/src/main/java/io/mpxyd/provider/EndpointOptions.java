package io.mpxyd.provider;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** How to connect or accept. Immutable: each method returns a changed copy. */
public final class EndpointOptions {
  private static final EndpointOptions DEFAULTS = new EndpointOptions();

  int sendDepth = 256;
  int receiveDepth = 256;
  byte[] privateData = new byte[0];
  boolean singleThreaded;
  boolean nonBlocking;
  boolean standingReceives;
  @Nullable Zone zone;
  @Nullable CompletionQueue completions;
  @Nullable ReceiveQueue receives;
  @Nullable Object attachment;

  private EndpointOptions() {}

  /** Depths of 256, the adapter's default zone, and a completion queue of the endpoint's own. */
  public static EndpointOptions defaults() {
    return DEFAULTS;
  }

  /** How many sends, writes, reads and atomics may be unfinished at once, 1 to 65536. */
  public EndpointOptions sendDepth(int requests) {
    return with(copy -> copy.sendDepth = Checks.depth("send depth", requests));
  }

  /** How many receives may be posted at once, 1 to 65536. */
  public EndpointOptions receiveDepth(int requests) {
    return with(copy -> copy.receiveDepth = Checks.depth("receive depth", requests));
  }

  /** Up to 64 bytes that the peer gets with the request or the acceptance. */
  public EndpointOptions privateData(byte[] bytes) {
    return with(copy -> copy.privateData = Checks.privateData(bytes));
  }

  /** The peer can use the grants of this zone, and no others. */
  public EndpointOptions zone(Zone protectionZone) {
    return with(copy -> copy.zone = protectionZone);
  }

  /** Reports to a queue that other endpoints may share. */
  public EndpointOptions completions(CompletionQueue queue) {
    return with(copy -> copy.completions = queue);
  }

  /** Takes receives from a shared queue, and reports to that queue's completion queue. */
  public EndpointOptions receives(ReceiveQueue queue) {
    return with(copy -> copy.receives = queue);
  }

  /**
   * Each receive takes message after message: after its handler, the library posts it again with
   * the same id and buffer, until the connection is ending. So a handler must copy what it keeps,
   * and must not post that buffer itself, or two messages may share it. Such a receive has one
   * buffer, and is not in a shared queue.
   *
   * <p>With 16 or more, up to an eighth of them may wait for later handlers of the same draining
   * call. It is fastest with as many as the depth, and a depth that is a power of two.
   */
  public EndpointOptions standingReceives() {
    return with(copy -> copy.standingReceives = true);
  }

  /** The first value of {@link Endpoint#attachment}, in place before any event. */
  public EndpointOptions attachment(Object value) {
    return with(copy -> copy.attachment = value);
  }

  /**
   * Promises that one thread at a time posts on the endpoint, drains its completion queue and
   * closes it. Posting then takes no lock.
   */
  public EndpointOptions singleThreaded() {
    return with(copy -> copy.singleThreaded = true);
  }

  /**
   * For an event loop: {@link Adapter#startConnect}, {@link ConnectionRequest#startAccept} and
   * {@link Endpoint#abort} return without waiting for the daemon or for a name. A refusal then
   * comes as {@link CompletionHandler#onDisconnect}, and a dialled endpoint's id is 0 until the
   * daemon has answered.
   */
  public EndpointOptions nonBlocking() {
    return with(copy -> copy.nonBlocking = true);
  }

  private EndpointOptions with(Consumer<EndpointOptions> change) {
    EndpointOptions copy = new EndpointOptions();
    copy.sendDepth = sendDepth;
    copy.receiveDepth = receiveDepth;
    copy.privateData = privateData;
    copy.singleThreaded = singleThreaded;
    copy.nonBlocking = nonBlocking;
    copy.standingReceives = standingReceives;
    copy.zone = zone;
    copy.completions = completions;
    copy.receives = receives;
    copy.attachment = attachment;
    change.accept(copy);
    return copy;
  }
}
