package io.mpxyd.provider;

import static io.mpxyd.provider.ErrorCode.CLOSED;
import static io.mpxyd.provider.ErrorCode.DAEMON_LOST;
import static io.mpxyd.provider.ErrorCode.DISCONNECTED;
import static io.mpxyd.provider.ErrorCode.INTERRUPTED;
import static io.mpxyd.provider.ErrorCode.NO_RESOURCES;
import static io.mpxyd.provider.ErrorCode.TIMED_OUT;

import java.util.Set;

/** What befalls a {@link ControlTrial} at one of its steps. */
enum Mishap {
  NONE,
  INTERRUPT,
  /** Longer than any call's deadline, and shorter than the adapter's patience. */
  PAUSE,
  INTERRUPT_IN_A_PAUSE,
  ADAPTER_CLOSED_TWICE,
  ADAPTER_CLOSED_IN_A_PAUSE,
  QUEUE_CLOSED_TWICE,
  DEATH,
  /** A pause that does not end. */
  SILENCE,
  MAPPING_REFUSED,
  DESCRIPTOR_NOT_SENT;

  /** The ways in which a call may fail because of it. */
  Set<ErrorCode> excuses() {
    return switch (this) {
      case NONE -> Set.of();
      case INTERRUPT -> Set.of(INTERRUPTED);
      case PAUSE -> Set.of(TIMED_OUT);
      case INTERRUPT_IN_A_PAUSE -> Set.of(INTERRUPTED, TIMED_OUT);
      case ADAPTER_CLOSED_TWICE, QUEUE_CLOSED_TWICE -> Set.of(CLOSED, DISCONNECTED);
      case ADAPTER_CLOSED_IN_A_PAUSE -> Set.of(CLOSED, DISCONNECTED, TIMED_OUT);
      case DEATH -> Set.of(DAEMON_LOST);
      case SILENCE -> Set.of(DAEMON_LOST, TIMED_OUT);
      case MAPPING_REFUSED, DESCRIPTOR_NOT_SENT -> Set.of(NO_RESOURCES);
    };
  }

  boolean closesAdapter() {
    return this == ADAPTER_CLOSED_TWICE || this == ADAPTER_CLOSED_IN_A_PAUSE;
  }

  boolean losesDaemon() {
    return this == DEATH || this == SILENCE;
  }
}
