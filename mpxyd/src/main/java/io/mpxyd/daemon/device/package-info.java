/**
 * What the verbs fabric needs of an RDMA device. The engine hands it libibverbs, and the simulation
 * a model. Every call and callback is on the engine thread, and no callback comes from within a
 * call. Posting and polling allocate nothing.
 */
@Internal
@NullMarked
package io.mpxyd.daemon.device;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
