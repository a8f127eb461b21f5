/**
 * Queue pairs: the order, slots, checks and completions of every request. A request comes from
 * {@code queue}, leaves through {@code out}, arrives through {@code in} and ends in {@code queue}.
 */
@Internal
@NullMarked
package io.mpxyd.daemon.proxy;

import io.mpxyd.protocol.Internal;
import org.jspecify.annotations.NullMarked;
