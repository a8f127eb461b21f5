/** The tcp link between two daemons: its handshake and its frames. */
@Internal
@NullMarked
package io.mpxyd.protocol.link;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
