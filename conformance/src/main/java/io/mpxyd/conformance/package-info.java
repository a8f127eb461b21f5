/** The mpxy-conformance command, which holds an implementation to docs/protocol. */
@Internal
@NullMarked
package io.mpxyd.conformance;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
