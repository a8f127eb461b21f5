/** The daemon inside an application's own JVM: see {@link io.mpxyd.embedded.EmbeddedDaemon}. */
@NullMarked
package io.mpxyd.embedded;

import org.jspecify.annotations.NullMarked;
