/** Serves one client's MIX requests, and keeps its handles. */
@Internal
@NullMarked
package io.mpxyd.daemon.client;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
