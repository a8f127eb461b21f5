package io.mpxyd.daemon.device;

/** A queue pair's capacity, which must be within the device's {@link DeviceLimits}. */
public record QueueSizes(int sends, int receives, int segments, int inlineBytes) {}
