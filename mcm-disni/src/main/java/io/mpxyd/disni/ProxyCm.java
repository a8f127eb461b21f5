package io.mpxyd.disni;

import com.ibm.disni.verbs.IbvPd;
import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvQPInitAttr;
import com.ibm.disni.verbs.RdmaCm;
import com.ibm.disni.verbs.RdmaCmEvent;
import com.ibm.disni.verbs.RdmaCmId;
import com.ibm.disni.verbs.RdmaConnParam;
import com.ibm.disni.verbs.RdmaEventChannel;
import com.kenai.jffi.MemoryIO;
import java.io.IOException;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/** DiSNI's connection manager. */
final class ProxyCm extends RdmaCm {
  @Override
  public RdmaEventChannel createEventChannel() throws IOException {
    Calls.get("createEventChannel", Device::open);
    return new EventChannel();
  }

  @Override
  public RdmaCmId createId(RdmaEventChannel channel, short portSpace) throws IOException {
    Calls.requireOpen("createId", "event channel", channel.isOpen());
    if (portSpace != RDMA_PS_TCP) {
      throw Calls.unsupported("createId", "any port space but RDMA_PS_TCP");
    }
    return new CmId((EventChannel) channel, Calls.get("createId", Device::open));
  }

  @Override
  public IbvQP createQP(RdmaCmId id, IbvPd domain, IbvQPInitAttr attributes) throws IOException {
    return Calls.get("createQP", () -> own("createQP", id).createPair((Domain) domain, attributes));
  }

  @Override
  public void bindAddr(RdmaCmId id, SocketAddress address) throws IOException {
    own("bindAddr", id).bind(Addresses.resolved("bindAddr", address));
  }

  @Override
  public void listen(RdmaCmId id, int backlog) throws IOException {
    Calls.run("listen", () -> own("listen", id).startListening(backlog));
  }

  @Override
  public void resolveAddr(
      RdmaCmId id, @Nullable SocketAddress source, SocketAddress destination, int timeoutMs)
      throws IOException {
    own("resolveAddr", id).resolve(Addresses.resolved("resolveAddr", destination));
  }

  @Override
  public void resolveRoute(RdmaCmId id, int timeoutMs) throws IOException {
    own("resolveRoute", id).route();
  }

  @Override
  public @Nullable RdmaCmEvent getCmEvent(RdmaEventChannel channel, int timeoutMs)
      throws IOException {
    return ((EventChannel) channel).take(timeoutMs);
  }

  @Override
  public void connect(RdmaCmId id, RdmaConnParam parameters) throws IOException {
    Calls.run("connect", () -> own("connect", id).dial(privateData(parameters)));
  }

  @Override
  public void accept(RdmaCmId id, RdmaConnParam parameters) throws IOException {
    Calls.run("accept", () -> own("accept", id).admit(privateData(parameters)));
  }

  @Override
  public int ackCmEvent(RdmaCmEvent event) {
    return 0;
  }

  @Override
  public int disconnect(RdmaCmId id) throws IOException {
    return Calls.run("disconnect", () -> own("disconnect", id).hangUp());
  }

  @Override
  public int destroyEventChannel(RdmaEventChannel channel) {
    channel.close();
    return 0;
  }

  @Override
  public int destroyCmId(RdmaCmId id) throws IOException {
    return Calls.run("destroyId", id::close);
  }

  @Override
  public int destroyQP(RdmaCmId id) throws IOException {
    return Calls.run("destroyQP", ((CmId) id)::destroyPair);
  }

  @Override
  public SocketAddress getSrcAddr(RdmaCmId id) {
    return ((CmId) id).source();
  }

  @Override
  public SocketAddress getDstAddr(RdmaCmId id) throws IOException {
    return ((CmId) id).requireDestination("getDestination");
  }

  @Override
  public int destroyEp(RdmaCmId id) throws IOException {
    return Calls.run("destroyEp", id::close);
  }

  private static CmId own(String call, RdmaCmId id) throws IOException {
    Calls.requireOpen(call, "id", id.isOpen());
    return (CmId) id;
  }

  private static byte[] privateData(RdmaConnParam parameters) {
    long address = parameters.getPrivate_data();
    byte[] data = new byte[address == 0 ? 0 : Byte.toUnsignedInt(parameters.getPrivate_data_len())];
    if (data.length > 0) {
      MemoryIO.getInstance().getByteArray(address, data, 0, data.length);
    }
    return data;
  }
}
