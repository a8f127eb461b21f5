/** The mpxyd command, and the process around the engine: lock, log and signals. */
@Internal
@NullMarked
package io.mpxyd.daemon.cli;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
