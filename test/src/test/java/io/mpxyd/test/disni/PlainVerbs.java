package io.mpxyd.test.disni;

import static io.mpxyd.test.disni.Station.check;

import com.ibm.disni.util.MemoryUtils;
import com.ibm.disni.verbs.IbvCQ;
import com.ibm.disni.verbs.IbvCompChannel;
import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvPd;
import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvQPInitAttr;
import com.ibm.disni.verbs.IbvRecvWR;
import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvSge;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.RdmaCm;
import com.ibm.disni.verbs.RdmaCmEvent;
import com.ibm.disni.verbs.RdmaCmEvent.EventType;
import com.ibm.disni.verbs.RdmaCmId;
import com.ibm.disni.verbs.RdmaConnParam;
import com.ibm.disni.verbs.RdmaEventChannel;
import com.ibm.disni.verbs.SVCPollCq;
import java.io.IOException;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.LinkedList;
import java.util.List;
import java.util.concurrent.FutureTask;

/** Both ends of a connection, through the verbs and the connection manager alone. */
final class PlainVerbs {
  private static final int WAIT_MS = 30_000;

  private final RdmaEventChannel events;
  private final RdmaCmId id;
  private final ByteBuffer memory = ByteBuffer.allocateDirect(64);
  private final IbvCompChannel channel;
  private final IbvCQ sends;
  private final IbvCQ receives;
  private final IbvPd domain;
  private final IbvMr region;
  private final IbvQP pair;

  private PlainVerbs(RdmaEventChannel events, RdmaCmId id) throws IOException {
    this.events = events;
    this.id = id;
    domain = id.getVerbs().allocPd();
    channel = id.getVerbs().createCompChannel();
    sends = id.getVerbs().createCQ(null, 8, 0);
    receives = id.getVerbs().createCQ(channel, 8, 0);
    IbvQPInitAttr attributes = new IbvQPInitAttr();
    attributes.setQp_type(IbvQP.IBV_QPT_RC);
    attributes.setSend_cq(sends);
    attributes.setRecv_cq(receives);
    attributes.setSq_sig_all((byte) 1);
    pair = id.createQP(domain, attributes);
    region =
        domain
            .regMr(MemoryUtils.getAddress(memory), memory.capacity(), IbvMr.IBV_ACCESS_LOCAL_WRITE)
            .execute()
            .free()
            .getMr();
  }

  public static void main(String[] args) throws Exception {
    RdmaEventChannel serverEvents = RdmaEventChannel.createEventChannel();
    RdmaCmId listener = serverEvents.createId(RdmaCm.RDMA_PS_TCP);
    listener.bindAddr(new InetSocketAddress(0));
    listener.listen(1);
    int port = ((InetSocketAddress) listener.getSource()).getPort();
    check(serverEvents.getCmEvent(1) == null, "a wait times out");

    RdmaEventChannel clientEvents = RdmaEventChannel.createEventChannel();
    RdmaCmId id = clientEvents.createId(RdmaCm.RDMA_PS_TCP);
    id.resolveAddr(null, new InetSocketAddress(args[0], port), 1000);
    expect(clientEvents, EventType.RDMA_CM_EVENT_ADDR_RESOLVED);
    id.resolveRoute(1000);
    expect(clientEvents, EventType.RDMA_CM_EVENT_ROUTE_RESOLVED);
    PlainVerbs client = new PlainVerbs(clientEvents, id);
    FutureTask<PlainVerbs> accepted = new FutureTask<>(() -> accept(serverEvents, listener));
    new Thread(accepted).start();
    id.connect(client.privateData(11));
    check(dataOf(expect(clientEvents, EventType.RDMA_CM_EVENT_ESTABLISHED)) == 22, "the answer");

    converse(client, accepted.get());
    listener.destroyId();
  }

  private static PlainVerbs accept(RdmaEventChannel events, RdmaCmId listener) throws Exception {
    RdmaCmEvent request = expect(events, EventType.RDMA_CM_EVENT_CONNECT_REQUEST);
    check(request.getListenIdPriv() == listener && dataOf(request) == 11, "the request");
    PlainVerbs server = new PlainVerbs(events, request.getConnIdPriv());
    for (int i = 1; i <= 2; i++) {
      IbvRecvWR receive = new IbvRecvWR();
      receive.setWr_id(i);
      receive.setSg_list(server.span());
      server.pair.postRecv(List.of(receive), null).execute().free();
    }
    server.receives.reqNotification(false).execute().free();
    server.id.accept(server.privateData(22));
    expect(events, EventType.RDMA_CM_EVENT_ESTABLISHED);
    return server;
  }

  private static void converse(PlainVerbs client, PlainVerbs server) throws Exception {
    check(!server.channel.getCqEvent(server.receives, 1), "no notification without a completion");
    IbvSendWR send = new IbvSendWR();
    send.setOpcode(IbvSendWR.IBV_WR_SEND);
    send.setSg_list(client.span());
    client.memory.putLong(0, 33);
    client.pair.postSend(List.of(send), null).execute().free();
    check(server.channel.getCqEvent(server.receives, WAIT_MS), "a notification");
    IbvWC received = next(server.receives);
    check(received.getWr_id() == 1 && server.memory.getLong(0) == 33, "the message");
    check(received.getQp_num() == server.pair.getQp_num(), "the queue pair's number");
    check(next(client.sends).getStatus() == 0, "the send's completion, in its own queue");

    client.id.disconnect();
    for (PlainVerbs side : List.of(client, server)) {
      check(expect(side.events, EventType.RDMA_CM_EVENT_DISCONNECTED).getStatus() == 0, "orderly");
    }
    IbvWC flushed = next(server.receives);
    check(
        flushed.getStatus() == Station.FLUSHED && flushed.getOpcode() == Station.RECEIVED, "flush");
    check(!server.channel.getCqEvent(server.receives, 1), "one notification for one request");
    for (PlainVerbs side : List.of(client, server)) {
      side.id.destroyQP();
      side.region.deregMr().execute().free();
      side.domain.deallocPd();
      side.id.destroyId();
    }
  }

  private LinkedList<IbvSge> span() {
    IbvSge span = new IbvSge();
    span.setAddr(region.getAddr());
    span.setLength(Long.BYTES);
    span.setLkey(region.getLkey());
    return new LinkedList<>(List.of(span));
  }

  private RdmaConnParam privateData(int value) throws IOException {
    memory.put(63, (byte) value);
    RdmaConnParam parameters = new RdmaConnParam();
    parameters.setPrivate_data(region.getAddr() + 63);
    parameters.setPrivate_data_len((byte) 1);
    return parameters;
  }

  /** DiSNI gives only an address. */
  private static int dataOf(RdmaCmEvent event) throws ReflectiveOperationException {
    Field unsafe = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
    unsafe.setAccessible(true);
    check(event.getConn().getPrivate_data_len() == 1, "the length of the private data");
    return (byte)
        unsafe
            .getType()
            .getMethod("getByte", long.class)
            .invoke(unsafe.get(null), event.getConn().getPrivate_data());
  }

  private static RdmaCmEvent expect(RdmaEventChannel events, EventType type) throws IOException {
    RdmaCmEvent event = events.getCmEvent(WAIT_MS);
    check(event != null && event.getEvent() == type.ordinal(), type + ", not " + event);
    event.ackEvent();
    return event;
  }

  private static IbvWC next(IbvCQ queue) throws IOException {
    IbvWC[] one = {new IbvWC()};
    SVCPollCq poll = queue.poll(one, 1);
    long deadline = System.currentTimeMillis() + WAIT_MS;
    while (poll.execute().getPolls() == 0) {
      check(System.currentTimeMillis() < deadline, "a completion comes");
    }
    return one[0];
  }
}
