/** Counters, errors kept once with a count, and snapshots of the whole daemon. */
@Internal
@NullMarked
package io.mpxyd.daemon.stats;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
