package io.mpxyd.daemon.fabric.verbs.device;

/** Where a port is. InfiniBand uses only the LID, and RoCE only the GID. */
public record Path(int lid, Gid gid) {}
