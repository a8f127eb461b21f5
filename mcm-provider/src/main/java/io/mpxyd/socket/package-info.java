/** The JDK's own sockets, carried by the daemon. */
@NullMarked
package io.mpxyd.socket;

import org.jspecify.annotations.NullMarked;
