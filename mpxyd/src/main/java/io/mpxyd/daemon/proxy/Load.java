package io.mpxyd.daemon.proxy;

import io.mpxyd.daemon.stats.Stall;
import org.jspecify.annotations.Nullable;

/**
 * What a queue pair holds now, and what it has moved.
 *
 * @param credits the receives that the peer had posted when it last answered
 */
public record Load(
    int queuedSends,
    int postedReceives,
    int credits,
    long sentBytes,
    long receivedBytes,
    @Nullable Stall stall) {}
