/** Proxy-out and proxy-in: the order, slots, checks and completions of every request. */
@Internal
@NullMarked
package io.mpxyd.daemon.proxy;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
