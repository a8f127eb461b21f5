package io.mpxyd.daemon.fabric.verbs.device;

/** A queue pair's capacity, which must be within the device's {@link Limits}. */
public record QueueSizes(int sends, int receives, int segments, int inlineBytes) {}
