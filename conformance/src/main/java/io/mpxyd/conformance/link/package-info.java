/** A peer daemon made of raw bytes. It checks what it reads, and sends whatever a case wants. */
@Internal
@NullMarked
package io.mpxyd.conformance.link;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
