/** A client that speaks the channel and MIX in raw bytes, and checks all that it is told. */
@Internal
@NullMarked
package io.mpxyd.conformance.raw;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
