/**
 * A real RDMA device, through libibverbs. The offsets here are those of infiniband/verbs.h on
 * 64-bit Linux, which the library's ABI fixes.
 */
@Internal
@NullMarked
package io.mpxyd.daemon.engine.ibverbs;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
