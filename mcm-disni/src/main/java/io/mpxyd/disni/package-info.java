/** A DiSNI provider on the client library. The agent loads it, apart from the application. */
@Internal
@NullMarked
package io.mpxyd.disni;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
