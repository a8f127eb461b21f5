/**
 * MCM on an RDMA device: with our own daemons straight between clients' regions, and with
 * upstream's peers through staging.
 */
@Internal
@NullMarked
package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
