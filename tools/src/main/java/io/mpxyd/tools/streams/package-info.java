/** Joins streams to standard input and output, and to TCP. */
@Internal
@NullMarked
package io.mpxyd.tools.streams;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
