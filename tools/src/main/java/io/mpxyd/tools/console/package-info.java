/** What the user reads: results, progress and errors. */
@Internal
@NullMarked
package io.mpxyd.tools.console;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
