package io.mpxyd.daemon.config;

/** What the whole daemon has only so much of, whatever its limits say. */
public enum Resource {
  HEAP_BYTES("heap", "raise its -Xmx in MPXYD_JAVA_OPTS"),
  REQUESTS("requests in flight", "raise its -Xmx in MPXYD_JAVA_OPTS"),
  DESCRIPTORS("descriptors", "raise its open-file limit (LimitNOFILE, or ulimit -n)"),
  DIALS("descriptors for dialling", "raise its open-file limit (LimitNOFILE, or ulimit -n)"),
  MAPPINGS("mappings", "raise vm.max_map_count and restart it"),
  ADDRESS_BYTES("address space", "lift any limit on that (LimitAS, or ulimit -v)"),
  LISTENING_PORTS("ports for listeners", "run a second daemon"),
  OUTGOING_PORTS("ports for outgoing connections", "run a second daemon");

  public final String things;

  /** How an administrator gets more. */
  public final String remedy;

  Resource(String things, String remedy) {
    this.things = things;
    this.remedy = remedy;
  }
}
