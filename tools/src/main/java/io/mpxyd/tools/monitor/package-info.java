/** Asks a running daemon for statistics and pings, and shows them. */
@Internal
@NullMarked
package io.mpxyd.tools.monitor;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
