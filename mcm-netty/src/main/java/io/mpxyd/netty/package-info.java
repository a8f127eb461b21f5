/** A Netty transport whose channels are the daemon's streams. */
@NullMarked
package io.mpxyd.netty;

import org.jspecify.annotations.NullMarked;
