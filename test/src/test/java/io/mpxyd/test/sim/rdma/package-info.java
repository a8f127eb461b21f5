/** A model of RDMA devices and their network, which refuses all that a real one may refuse. */
@Internal
package io.mpxyd.test.sim.rdma;

import io.mpxyd.protocol.Internal;
