/** The local channel: Unix sockets, descriptor passing, sealed memory, rings and wake-ups. */
@Internal
@NullMarked
package io.mpxyd.channel;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
