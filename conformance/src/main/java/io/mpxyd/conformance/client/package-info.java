/** The cases in which the suite is the daemon, and a client is under test. */
@Internal
@NullMarked
package io.mpxyd.conformance.client;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
