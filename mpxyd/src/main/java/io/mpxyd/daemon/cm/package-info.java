/** The connection manager: ports, and the REQ, REP, RTU, REJ, DREQ and DREP of each connection. */
@Internal
@NullMarked
package io.mpxyd.daemon.cm;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
