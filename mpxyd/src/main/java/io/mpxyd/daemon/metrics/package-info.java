/**
 * Prometheus metrics. Only the command uses this, so an embedded daemon needs no client library.
 */
@Internal
@NullMarked
package io.mpxyd.daemon.metrics;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
