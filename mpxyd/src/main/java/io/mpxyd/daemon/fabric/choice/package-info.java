/** All of a daemon's fabrics, and the choice of one for each peer. */
@Internal
@NullMarked
package io.mpxyd.daemon.fabric.choice;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
