package io.mpxyd.daemon.memory;

import io.mpxyd.channel.Memory;

/** A range of a region that peers may use. */
public final class Grant {
  final int key;
  final Zone zone;
  final Region region;
  private final Range range;
  private final int rights;
  private boolean open = true;

  /** Peers call the byte at that offset of the region by that address. */
  public record Range(long offset, long length, long address) {}

  Grant(int key, Zone zone, Region region, Range range, int rights) {
    this.key = key;
    this.zone = zone;
    this.region = region;
    this.range = range;
    this.rights = rights;
  }

  public int key() {
    return key;
  }

  public Region region() {
    return region;
  }

  public Memory memory() {
    return region.memory();
  }

  public boolean isOpen() {
    return open;
  }

  public boolean allows(int right) {
    return (rights & right) != 0;
  }

  /** The offset in the region of a peer's range, or -1 unless all of it is granted. */
  public long locate(long address, int length) {
    long inside = address - range.address();
    return inside >= 0 && inside <= range.length() - length ? range.offset() + inside : -1;
  }

  void close() {
    open = false;
  }
}
