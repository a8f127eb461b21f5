/** The cases of --peer: the link and MCM. */
@Internal
@NullMarked
package io.mpxyd.conformance.peer;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
