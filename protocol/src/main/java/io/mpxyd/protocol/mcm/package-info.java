/** MCM, which daemons speak to each other, and the parts of it that MIX shares. */
@Internal
@NullMarked
package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
