/** Moves one file with RDMA writes, through the public API alone. */
@Internal
@NullMarked
package io.mpxyd.tools.transfer;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
