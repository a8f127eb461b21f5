/** The engine's time, which it is handed. */
@Internal
@NullMarked
package io.mpxyd.daemon.time;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
