/** Tests of RDMA devices, and of daemons on real ones. */
@Internal
package io.mpxyd.test.device;

import io.mpxyd.protocol.Internal;
