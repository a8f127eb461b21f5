/** Byte layouts and arithmetic, with no I/O and no clock. */
@Internal
@NullMarked
package io.mpxyd.protocol;

import org.jspecify.annotations.NullMarked;
