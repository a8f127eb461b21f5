/** What the two halves of a queue pair share. */
@Internal
@NullMarked
package io.mpxyd.daemon.proxy.pair;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
