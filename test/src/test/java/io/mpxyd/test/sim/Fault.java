package io.mpxyd.test.sim;

/** What can be made to go wrong. Each strikes at one chance in so many, and only so often. */
enum Fault {
  CM_LOST(6, 3),
  CM_REPEATED(4, 8),
  CM_DELAYED(4, 8),
  STREAM_STALLED(100, 3),
  STREAM_STALLED_TOO_LONG(600, 1),
  STREAM_CUT(100, 4),
  STREAM_RESET(100, 4),
  STREAM_SILENCED(400, 1),
  RECORD_FLIPPED(60, 2),
  RECORD_DROPPED(60, 1),
  RECORD_REPEATED(60, 2),
  RECORD_SWAPPED(60, 1),
  RECORD_MISFRAMED(100, 1),
  ENCRYPTION_SWITCHED(200, 2),
  RAIL_DOWN(100, 1),
  DIAL_FAILED(6, 1),
  DAEMON_PAUSED(300, 2),
  DAEMON_PAUSED_TOO_LONG(1200, 1),
  DAEMON_KILLED(1200, 2),
  DAEMON_STOPPED(1200, 2),
  COPIER_SLOW(3, 2),
  COPIER_PAUSED(20, 4),
  CLIENT_PAUSED(60, 4),
  CLIENT_KILLED(300, 2),
  TRANSFER_UNDERCUT(12, 6),
  REGION_CLOSED(80, 3),
  GRANT_CLOSED(80, 4),
  ENDPOINT_FREED(200, 3),
  ABORTED(200, 3),
  CLOSED_EARLY(100, 4),
  CLOSED_IN_HASTE(200, 2),
  CONNECTED_IN_HASTE(4, 3),
  REJECTED(5, 2),
  LISTENER_CLOSED(6, 2),
  WRONG_PORT(8, 1),
  SMALL_BACKLOG(3, 2),
  RECEIVES_WITHHELD(5, 2),
  SMALL_RECEIVE(40, 3),
  BAD_KEY(80, 2),
  BAD_RANGE(60, 3),
  BAD_RIGHTS(60, 2),
  BAD_ZONE(80, 2),
  BAD_SPAN(100, 2),
  MISALIGNED(30, 2),
  COPIER_KILLED(80, 2),
  RELEASE_FALSIFIED(150, 1),
  FETCH_LEFT_UNDONE(4, 20),
  COPY_FAILED(12, 4);

  final int odds;
  final int limit;

  Fault(int odds, int limit) {
    this.odds = odds;
    this.limit = limit;
  }

  boolean isOfCopier() {
    return this == COPIER_SLOW || this == COPIER_PAUSED || compareTo(COPIER_KILLED) >= 0;
  }

  /** Whether work may then rightly wait for a timer, or for a pause to end. */
  boolean costsTime() {
    return compareTo(CLIENT_PAUSED) <= 0;
  }
}
