/** Finds out why a host does not work, and what to do about it. */
@Internal
@NullMarked
package io.mpxyd.tools.doctor;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
