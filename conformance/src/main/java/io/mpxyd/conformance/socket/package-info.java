/** The cases in which the suite is a client of the daemon. */
@Internal
@NullMarked
package io.mpxyd.conformance.socket;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
