/** The programs that are measured. */
@Internal
@NullMarked
package io.mpxyd.bench.client;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
