/** What a daemon tells about itself, and how that travels in STAT_PAGE events. */
@Internal
@NullMarked
package io.mpxyd.protocol.stat;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
