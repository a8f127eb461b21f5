/** A queue pair's WRs and WCs as the frames of a link, or as copies on one host. */
@Internal
@NullMarked
package io.mpxyd.daemon.proxy.wire;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
