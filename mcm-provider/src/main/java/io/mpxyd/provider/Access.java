package io.mpxyd.provider;

/** What a {@link Grant} lets peers do. */
public enum Access {
  /** RDMA READ. */
  READ,
  /** RDMA WRITE, with or without an immediate. */
  WRITE,
  /** Fetch-and-add and compare-and-swap. */
  ATOMIC
}
