/** Measures latency, message rate and bandwidth, through the public API alone. */
@Internal
@NullMarked
package io.mpxyd.tools.perf;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
