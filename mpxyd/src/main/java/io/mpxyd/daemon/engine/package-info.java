/** The one thread that owns the daemon's state, and the system calls beneath it. */
@Internal
@NullMarked
package io.mpxyd.daemon.engine;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
