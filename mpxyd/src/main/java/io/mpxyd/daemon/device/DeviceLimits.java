package io.mpxyd.daemon.device;

/**
 * The most that a device allows. Each is asked of the device, or found by trying.
 *
 * @param queueDepth requests in one send or receive queue
 * @param segments scatter-gather entries in one request of any kind
 * @param inlineBytes what a reliable queue pair took when tried; may be 0
 * @param readsIn RDMA READs that one queue pair answers at a time
 * @param readsOut RDMA READs that one queue pair has outstanding
 */
public record DeviceLimits(
    int queuePairs,
    int queueDepth,
    int segments,
    int completionEntries,
    int inlineBytes,
    int readsIn,
    int readsOut,
    long messageBytes,
    long registrationBytes) {}
