/** Starts the private daemons and clients of demo and perf, and leaves none behind. */
@Internal
@NullMarked
package io.mpxyd.tools.process;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
