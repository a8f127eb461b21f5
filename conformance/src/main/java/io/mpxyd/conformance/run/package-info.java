/** What a case is, and how cases are run and reported. */
@Internal
@NullMarked
package io.mpxyd.conformance.run;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
