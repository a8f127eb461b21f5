/** One authenticated TCP link per pair of daemons, which carries all their connections. */
@Internal
@NullMarked
package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
