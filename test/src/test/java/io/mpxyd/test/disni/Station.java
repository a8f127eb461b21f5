package io.mpxyd.test.disni;

import com.ibm.disni.RdmaActiveEndpoint;
import com.ibm.disni.RdmaActiveEndpointGroup;
import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvRecvWR;
import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvSge;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.RdmaCmId;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.LinkedList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** An endpoint with one registered buffer, whose completions can be waited for. */
final class Station extends RdmaActiveEndpoint {
  /** DaRPC's too. */
  static final int PORT = 1919;

  static final int RECEIVED = 128;
  static final int FLUSHED = 5;

  final ByteBuffer memory;
  IbvMr region;

  private final BlockingQueue<IbvWC> completions = new LinkedBlockingQueue<>();

  private Station(RdmaActiveEndpointGroup<Station> group, RdmaCmId id, boolean server, int bytes)
      throws IOException {
    super(group, id, server);
    memory = ByteBuffer.allocateDirect(bytes);
  }

  static RdmaActiveEndpointGroup<Station> group(boolean polling, int bytes) throws IOException {
    RdmaActiveEndpointGroup<Station> group = new RdmaActiveEndpointGroup<>(50, polling, 16, 4, 64);
    group.init((id, server) -> new Station(group, id, server, bytes));
    return group;
  }

  static InetSocketAddress at(String host) {
    return new InetSocketAddress(host, PORT);
  }

  static void check(boolean holds, String what) {
    if (!holds) {
      new AssertionError(what).printStackTrace();
      System.exit(1);
    }
  }

  /** The first receive is posted before there is a connection, as DiSNI's programs do it. */
  @Override
  protected synchronized void init() throws IOException {
    region = registerMemory(memory).execute().free().getMr();
    receive(0, span(0, 64));
  }

  @Override
  public void dispatchCqEvent(IbvWC completion) {
    completions.add(completion.clone());
  }

  @Override
  public void close() throws IOException, InterruptedException {
    super.close();
    deregisterMemory(region);
  }

  IbvWC expect(int opcode, int status, long id) throws InterruptedException {
    IbvWC next = completions.poll(30, TimeUnit.SECONDS);
    check(next != null, "a completion comes");
    check(
        next.getOpcode() == opcode && next.getStatus() == status && next.getWr_id() == id,
        "opcode %d, status %d, id %d"
            .formatted(next.getOpcode(), next.getStatus(), next.getWr_id()));
    return next;
  }

  IbvSge span(int offset, int length) {
    IbvSge span = new IbvSge();
    span.setAddr(region.getAddr() + offset);
    span.setLength(length);
    span.setLkey(region.getLkey());
    return span;
  }

  void receive(long id, IbvSge... spans) throws IOException {
    IbvRecvWR request = new IbvRecvWR();
    request.setWr_id(id);
    request.setSg_list(new LinkedList<>(List.of(spans)));
    postRecv(List.of(request)).execute().free();
  }

  static IbvSendWR request(int opcode, long id, IbvSge... spans) {
    IbvSendWR request = new IbvSendWR();
    request.setOpcode(opcode);
    request.setWr_id(id);
    request.setSend_flags(IbvSendWR.IBV_SEND_SIGNALED);
    request.setSg_list(new LinkedList<>(List.of(spans)));
    return request;
  }

  void post(IbvSendWR... requests) throws IOException {
    postSend(List.of(requests)).execute().free();
  }
}
