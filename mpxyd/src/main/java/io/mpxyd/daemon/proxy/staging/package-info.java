/** The way to memory that the daemon cannot map: the client copies it, on the daemon's orders. */
@Internal
@NullMarked
package io.mpxyd.daemon.proxy.staging;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
