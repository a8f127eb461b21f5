/** The seam between the proxy, which owns order and checks, and the fabrics, which move bytes. */
@Internal
@NullMarked
package io.mpxyd.daemon.fabric;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
