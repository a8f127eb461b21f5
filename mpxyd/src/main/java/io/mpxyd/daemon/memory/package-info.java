/** Clients' regions, and the grants that open them to peers. */
@Internal
@NullMarked
package io.mpxyd.daemon.memory;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
