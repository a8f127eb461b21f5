/** The cases for a decoder and an encoder. */
@Internal
@NullMarked
package io.mpxyd.conformance.codec;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
