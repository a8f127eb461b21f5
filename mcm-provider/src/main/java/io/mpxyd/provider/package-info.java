/**
 * The client library: reliable connections with sends, RDMA and atomics, carried by the host's
 * mpxyd. Start at {@link io.mpxyd.provider.Adapter}.
 *
 * <p>Every call is thread-safe unless it says otherwise. Every failure is an unchecked {@link
 * io.mpxyd.provider.ProxyException}. Any wait ends on its deadline, on interrupt (the thread stays
 * interrupted), on close and on the daemon's death. But a close or an abort returns only once the
 * daemon has let go, or counts as dead: an interrupt just cuts delivery short. A time-out may be as
 * long as {@code ChronoUnit.FOREVER.getDuration()}.
 *
 * <p>The interfaces may be mocked, but later releases may add methods to them and constants to the
 * enums.
 */
@NullMarked
package io.mpxyd.provider;

import org.jspecify.annotations.NullMarked;
