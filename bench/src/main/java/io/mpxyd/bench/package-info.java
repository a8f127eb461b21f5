/** Runs mpxyd, Aeron and UCX in turn, and compares them. */
@Internal
@NullMarked
package io.mpxyd.bench;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
