/** What the JDK does not tell of files, or cannot do with them. */
@Internal
@NullMarked
package io.mpxyd.tools.files;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
