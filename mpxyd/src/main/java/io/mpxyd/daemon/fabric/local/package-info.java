/** Both ends on one daemon: one copy, from region to region. */
@Internal
@NullMarked
package io.mpxyd.daemon.fabric.local;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
