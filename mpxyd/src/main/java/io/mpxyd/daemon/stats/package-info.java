/** Counters, and errors kept once with a count. */
@Internal
@NullMarked
package io.mpxyd.daemon.stats;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
