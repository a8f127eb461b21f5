/** The layouts of all the other packages, for tools that look one up by name. */
@Internal
@NullMarked
package io.mpxyd.protocol.catalogue;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
