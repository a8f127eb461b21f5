package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.ProtocolViolation;
import java.nio.ByteBuffer;

/** A reusable list of {@link MixSge}s: where a payload can be fetched by RDMA READ. */
public final class RemoteSpans {
  private final long[] addresses = new long[Limits.MAX_SPANS];
  private final int[] lengths = new int[Limits.MAX_SPANS];
  private final int[] keys = new int[Limits.MAX_SPANS];
  private int count;
  private int bytes;

  public void clear() {
    count = 0;
    bytes = 0;
  }

  public void add(long address, int length, int key) {
    addresses[count] = address;
    keys[count] = key;
    lengths[count++] = length;
    bytes += length;
  }

  public int count() {
    return count;
  }

  public int bytes() {
    return bytes;
  }

  public long address(int index) {
    return addresses[index];
  }

  public int length(int index) {
    return lengths[index];
  }

  public int key(int index) {
    return keys[index];
  }

  void get(ByteBuffer buffer, int start, int entries) {
    clear();
    for (int at = start; count < entries; at += MixSge.LAYOUT.size()) {
      long length = MixSge.LENGTH.getLong(buffer, at);
      if (length > Limits.MAX_MESSAGE_BYTES - bytes) {
        throw new ProtocolViolation("a payload is longer than 1 GiB");
      }
      add(MixSge.ADDR.getLong(buffer, at), (int) length, MixSge.LKEY.get(buffer, at));
    }
  }

  void put(ByteBuffer buffer, int start) {
    for (int i = 0; i < count; i++) {
      int at = start + i * MixSge.LAYOUT.size();
      MixSge.ADDR.put(buffer, at, addresses[i]);
      MixSge.LENGTH.put(buffer, at, lengths[i]);
      MixSge.LKEY.put(buffer, at, keys[i]);
    }
  }
}
