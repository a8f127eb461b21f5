/** Measures how clients share a link. */
@Internal
@NullMarked
package io.mpxyd.test.fairness;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
