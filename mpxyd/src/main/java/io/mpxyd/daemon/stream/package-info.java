/** Streams: a ring of bytes each way. */
@Internal
@NullMarked
package io.mpxyd.daemon.stream;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
