/** Time, chance and failure, which every simulated part uses. */
@NullMarked
package io.mpxyd.test.sim.core;

import org.jspecify.annotations.NullMarked;
