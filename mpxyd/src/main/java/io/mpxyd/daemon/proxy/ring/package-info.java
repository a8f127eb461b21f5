/** Rings that a client shares with the daemon, whatever they carry: polling and publishing. */
@Internal
@NullMarked
package io.mpxyd.daemon.proxy.ring;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
