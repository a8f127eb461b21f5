package io.mpxyd.daemon.stats;

import org.jspecify.annotations.Nullable;

/**
 * What an endpoint holds now, and what it has moved.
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
