package io.mpxyd.daemon.config;

import io.mpxyd.daemon.device.Path;
import java.util.List;

/**
 * How the daemon uses its RDMA device. The fabric cuts each size to what the device allows.
 *
 * @param lid what to advertise on a port that has no LID; 0 for none
 * @param anyPeer whether every upstream peer is admitted
 * @param peers the upstream peers that are admitted: each has a LID, a GID or both
 * @param datagramDepth how many CM messages can be on their way in, and on their way out
 * @param inlineBytes the most that a post hands to the device directly; may be 0
 * @param readsPending the RDMA READs that one connection may have in flight
 * @param messageBytes the largest SEND to or from an upstream peer
 * @param stagingBytes what one client's connections with upstream peers may stage, each way
 * @param serviceLevel the InfiniBand service level, or the priority on RoCE
 * @param trafficClass that of the global route header: on RoCE v2, the DSCP and ECN bits
 * @param pkey the partition's P_Key; 0 for the port's first
 */
public record VerbsSettings(
    int lid,
    boolean anyPeer,
    List<Path> peers,
    int datagramDepth,
    int inlineBytes,
    int readsPending,
    int messageBytes,
    long stagingBytes,
    int serviceLevel,
    int trafficClass,
    int pkey) {
  public static final VerbsSettings DEFAULTS =
      new VerbsSettings(0, false, List.of(), 500, 256, 40, 16 << 20, 32 << 20, 0, 0, 0);

  public VerbsSettings withPeers(int ownLid, boolean any, List<Path> listed) {
    return new VerbsSettings(
        ownLid,
        any,
        listed,
        datagramDepth,
        inlineBytes,
        readsPending,
        messageBytes,
        stagingBytes,
        serviceLevel,
        trafficClass,
        pkey);
  }
}
