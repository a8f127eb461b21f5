/** MIX, which a client speaks to its daemon. Ops from 64 up, and their structures, are our own. */
@Internal
@NullMarked
package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
