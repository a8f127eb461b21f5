/** Unreliable datagrams: from a pair, through a feed and its intake, to an inbox. */
@Internal
@NullMarked
package io.mpxyd.daemon.datagram;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
