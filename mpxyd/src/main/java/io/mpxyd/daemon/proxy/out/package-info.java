/** The sending half of a queue pair. */
@Internal
@NullMarked
package io.mpxyd.daemon.proxy.out;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
