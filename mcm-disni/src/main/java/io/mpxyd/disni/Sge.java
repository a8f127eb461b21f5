package io.mpxyd.disni;

import com.ibm.disni.verbs.IbvSge;
import com.ibm.disni.verbs.SVCPostSend;
import io.mpxyd.provider.Request;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A prepared call's own copy of a scatter/gather entry. */
final class Sge implements SVCPostSend.SgeMod {
  private static final int MOST = 4;

  private long address;
  private int length;
  private int key;
  private @Nullable Registration found;

  private Sge(IbvSge original) {
    address = original.getAddr();
    length = original.getLength();
    key = original.getLkey();
  }

  static Sge[] copy(String call, @Nullable List<IbvSge> originals) throws IOException {
    if (originals != null && originals.size() > MOST) {
      throw Calls.unsupported(call, "more than " + MOST + " SGEs in a work request");
    }
    return originals == null ? new Sge[0] : originals.stream().map(Sge::new).toArray(Sge[]::new);
  }

  void addTo(String call, Request request, Domain domain) throws IOException {
    if (length == 0) {
      return;
    }
    Registration memory = found;
    if (memory == null || memory.key != key || !memory.isOpen()) {
      memory = domain.find(key);
      found = memory;
    }
    if (memory == null) {
      throw new IOException(call + ": lkey " + key + " names no memory of the queue pair's domain");
    }
    request.buffer(memory.region, address - memory.region.address(), length);
  }

  /** Inline data needs no key. Returns where the next entry's bytes go. */
  int copyTo(byte[] target, int at) throws IOException {
    if (length < 0 || length > target.length - at) {
      throw Calls.unsupported("postSend", "more than " + target.length + " bytes inline");
    }
    if (length > 0 && !ProgramMemory.read(address, target, at, length)) {
      throw new IOException(
          "postSend: the inline bytes at 0x%x cannot be read: the address is wrong, the memory has been freed, or its file cut short"
              .formatted(address));
    }
    return at + length;
  }

  @Override
  public void setAddr(long value) {
    address = value;
  }

  @Override
  public long getAddr() {
    return address;
  }

  @Override
  public void setLength(int value) {
    length = value;
  }

  @Override
  public int getLength() {
    return length;
  }

  @Override
  public void setLkey(int value) {
    key = value;
  }

  @Override
  public int getLkey() {
    return key;
  }
}
