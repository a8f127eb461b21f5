/** Where the engine hands bulk work to further threads. */
@Internal
@NullMarked
package io.mpxyd.daemon.movers;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
