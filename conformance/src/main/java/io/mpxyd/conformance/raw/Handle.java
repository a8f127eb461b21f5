package io.mpxyd.conformance.raw;

/** What a peer needs to use a grant. */
public record Handle(long address, int key) {
  public Handle plus(long bytes) {
    return new Handle(address + bytes, key);
  }
}
