/** The system calls beneath the engine: one epoll, native sockets, and threads for what is slow. */
@Internal
@NullMarked
package io.mpxyd.daemon.engine.linux;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
