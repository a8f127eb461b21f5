package io.mpxyd.disni;

import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvWC.IbvWcOpcode;
import com.ibm.disni.verbs.SVCPostSend;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A prepared call's own copy of a work request, which the program may change between posts. */
final class PreparedSend implements SVCPostSend.SendWRMod, SVCPostSend.RdmaMod {
  private final int opcode;
  private final int immediate;
  private final Sge[] entries;
  private long id;
  private int flags;
  private int reserved;

  /** DiSNI's programs do not say how long the peer's memory is; its daemon checks that. */
  private RemoteRegion remote;

  private byte @Nullable [] inline;

  PreparedSend(IbvSendWR original) throws IOException {
    opcode = original.getOpcode();
    if (opcode < IbvSendWR.IBV_WR_RDMA_WRITE || opcode > IbvSendWR.IBV_WR_RDMA_READ) {
      throw Calls.unsupported("postSend", "atomics, or any opcode but SEND, WRITE and READ");
    }
    immediate = original.getImm_data();
    entries = Sge.copy("postSend", original.getSg_list());
    id = original.getWr_id();
    flags = original.getSend_flags();
    remote = at(original.getRdma().getRemote_addr(), original.getRdma().getRkey());
  }

  void post(QueuePair pair, Request request) throws IOException {
    IbvWcOpcode completes = begin(request);
    if (opcode == IbvSendWR.IBV_WR_SEND_WITH_IMM
        || opcode == IbvSendWR.IBV_WR_RDMA_WRITE_WITH_IMM) {
      request.immediate(immediate);
    }
    if ((flags & IbvSendWR.IBV_SEND_SIGNALED) == 0 && !pair.signalsAll) {
      request.unsignalled();
    }
    if ((flags & IbvSendWR.IBV_SEND_INLINE) != 0 && opcode != IbvSendWR.IBV_WR_RDMA_READ) {
      putInline(request);
    } else {
      for (Sge entry : entries) {
        entry.addTo("postSend", request, pair.domain);
      }
    }
    pair.postSend(id, completes.getOpcode(), request);
  }

  private IbvWcOpcode begin(Request request) {
    if (opcode == IbvSendWR.IBV_WR_RDMA_READ) {
      request.read(id, remote, 0);
      return IbvWcOpcode.IBV_WC_RDMA_READ;
    }
    if (opcode == IbvSendWR.IBV_WR_SEND || opcode == IbvSendWR.IBV_WR_SEND_WITH_IMM) {
      request.send(id);
      return IbvWcOpcode.IBV_WC_SEND;
    }
    request.write(id, remote, 0);
    return IbvWcOpcode.IBV_WC_RDMA_WRITE;
  }

  private void putInline(Request request) throws IOException {
    if (inline == null) {
      inline = new byte[QueuePair.MAX_INLINE_BYTES];
    }
    int length = 0;
    for (Sge entry : entries) {
      length = entry.copyTo(inline, length);
    }
    request.inline(inline, 0, length);
  }

  private static RemoteRegion at(long address, int key) {
    return new RemoteRegion(address, key, Integer.MAX_VALUE);
  }

  @Override
  public void setWr_id(long value) {
    id = value;
  }

  @Override
  public long getWr_id() {
    return id;
  }

  @Override
  public void setSend_flags(int value) {
    flags = value;
  }

  @Override
  public int getSend_flags() {
    return flags;
  }

  @Override
  public int getNum_sge() {
    return entries.length;
  }

  @Override
  public int getOpcode() {
    return opcode;
  }

  @Override
  public SVCPostSend.RdmaMod getRdmaMod() {
    return this;
  }

  @Override
  public SVCPostSend.SgeMod getSgeMod(int index) {
    return entries[index];
  }

  @Override
  public void setRemote_addr(long value) {
    remote = at(value, remote.key());
  }

  @Override
  public long getRemote_addr() {
    return remote.address();
  }

  @Override
  public void setRkey(int value) {
    remote = at(remote.address(), value);
  }

  @Override
  public int getRkey() {
    return remote.key();
  }

  @Override
  public void setReserved(int value) {
    reserved = value;
  }

  @Override
  public int getReserved() {
    return reserved;
  }
}
