/** A client's send, receive and completion rings, and the checked copies of their slots. */
@Internal
@NullMarked
package io.mpxyd.daemon.proxy.queue;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
