package io.mpxyd.daemon.device;

/** Where a port is. RoCE uses only the GID. On InfiniBand, a GID adds a global route header. */
public record Path(int lid, Gid gid) {}
