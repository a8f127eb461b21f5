/** All of the agent's jar that the application's class loader can see. */
@Internal
@NullMarked
package io.mpxyd.disni.agent;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
