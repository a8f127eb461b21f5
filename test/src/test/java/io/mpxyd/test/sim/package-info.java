/** Runs the daemon's engine against a simulated clock, network and clients, from one seed. */
@Internal
package io.mpxyd.test.sim;

import io.mpxyd.protocol.Internal;
