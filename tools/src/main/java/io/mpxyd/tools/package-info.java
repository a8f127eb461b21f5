/** The mpxy command and its subcommands. */
@Internal
@NullMarked
package io.mpxyd.tools;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
