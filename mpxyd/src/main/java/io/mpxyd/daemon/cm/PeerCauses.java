package io.mpxyd.daemon.cm;

import io.mpxyd.protocol.PortNumbers;
import io.mpxyd.protocol.mcm.Cause;

/** Words for a cause that the other daemon reported. Its own bytes are never quoted. */
final class PeerCauses {
  private PeerCauses() {}

  static String explain(Cause cause, int port) {
    return switch (cause) {
      case CLOSED -> "the peer closed it";
      case ABORTED -> "the peer aborted it";
      case CLOSE_TIMED_OUT ->
          "the peer aborted it, as its last requests were not delivered in time: post receives for"
              + " them sooner";
      case CLIENT_GONE -> "the peer's program exited or was killed: start it and connect again";
      case DAEMON_STOPPED -> "the peer's daemon was stopped: start it and connect again";
      case EVICTED -> "the peer's program was evicted by its host's administrator";
      case DRAINING ->
          "that host's daemon is being drained by its administrator, and takes no new connections: try later, or use another host";
      case ACCESS_DENIED ->
          "a request used a key, range or right that was not granted: use an open grant's handle";
      case RECEIVE_TOO_SMALL -> "a message was longer than its receive: post larger receives";
      case MISALIGNED -> "the word of an atomic was not at a multiple of 8 in its region";
      case REGION_CLOSED -> "the peer closed a region that a request still needed";
      case REJECTED -> "the listening program rejected it";
      case NO_LISTENER ->
          "nobody listens on port %s of that daemon: start the listening program, or check the port"
              .formatted(PortNumbers.format(port));
      case BACKLOG_FULL ->
          "the listener on port %s has too many unanswered requests: try again, or raise its backlog or its daemon's limit_pending_requests"
              .formatted(PortNumbers.format(port));
      case TIMED_OUT -> "the peer's daemon gave up waiting for ours: connect again";
      case OTHER_KIND ->
          "the listener takes only streams: connect with a ByteStream, a socket or a MessageChannel. If this is a MessageChannel of 0.1.0, upgrade the connecting end";
      case WITHDRAWN -> "the requester left before the connection stood";
      case PROTOCOL_ERROR,
          LINK_LOST,
          UNREACHABLE,
          AUTHENTICATION_FAILED,
          NOT_PERMITTED,
          NO_COMMON_VERSION,
          NOT_SUPPORTED,
          NO_RESOURCES ->
          "the peer's daemon ended it with " + cause + ": see that daemon's log";
    };
  }
}
