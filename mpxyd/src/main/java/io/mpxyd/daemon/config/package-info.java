/** The configuration file, the key file, and the settings that they give. */
@Internal
@NullMarked
package io.mpxyd.daemon.config;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
