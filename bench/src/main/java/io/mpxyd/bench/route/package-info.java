/** The processes that make a slow or lossy route, and those that send across it. */
@Internal
@NullMarked
package io.mpxyd.bench.route;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
