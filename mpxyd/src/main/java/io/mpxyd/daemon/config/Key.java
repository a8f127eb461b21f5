package io.mpxyd.daemon.config;

import java.util.Optional;

/**
 * One key of the configuration file.
 *
 * @param fallback the value when the file gives none, unless there is none or it depends on the
 *     host
 * @param whyNoEffect empty unless the effect is NONE
 */
record Key<T>(
    String name, ValueType<T> type, Optional<T> fallback, Effect effect, String whyNoEffect) {
  /** When a new value starts to count. */
  enum Effect {
    ON_RELOAD,
    ON_RESTART,
    NONE
  }
}
