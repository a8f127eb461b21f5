/** The receiving half of a queue pair. */
@Internal
@NullMarked
package io.mpxyd.daemon.proxy.in;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
