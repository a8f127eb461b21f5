package io.mpxyd.test.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.device.WorkCompletion;
import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.mcm.McmAddr;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mcm.McmWcRx;
import io.mpxyd.protocol.mcm.McmWrRx;
import io.mpxyd.protocol.mcm.McmWrcInfo;
import io.mpxyd.protocol.mcm.MixSge;
import io.mpxyd.protocol.mcm.MixWr;
import io.mpxyd.protocol.mcm.RingWr;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Disconnect;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.Journal;
import io.mpxyd.test.system.SystemTestBase;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Our daemon takes the place of each recorded MFO. The other side's messages are replayed, and ours
 * are compared with what upstream sent, field by field.
 */
@OnSoftRoce
class ReplayTest extends SystemTestBase {
  private static final int PORT = 45248;
  private static final int IMMEDIATE = 0x7777;
  private static final int RINGS_AT = McmMsg.P_PROXY_AT;

  /** The sender's note that it posted the WR itself inline. */
  private static final int POSTED_INLINE = 0x80;

  private Capture capture;
  private boolean weAsk;
  private Replayer peer;
  private Adapter adapter;
  private Region region;
  private RemoteRegion granted;
  private Endpoint endpoint;
  private Listener listener;

  /** Our REQ or REP, whose numbers cannot be known beforehand. */
  private ByteBuffer offer;

  private ByteBuffer theirRings;

  @ParameterizedTest(name = "{0}, as the client: {1}")
  @CsvSource({
    "hst-mfo-write-64, false",
    "hst-mfo-writeimm-200, false",
    "mfo-hst-write-300000, true",
    "mfo-mfo-write-64, true",
    "mfo-mfo-write-64, false",
    "mfo-mfo-writeimm-64, true",
    "mfo-mfo-writeimm-64, false",
    "mfo-mfo-write-300000, true",
    "mfo-mfo-write-300000, false",
    "mfo-mfo-writeimm-300000, true",
    "mfo-mfo-writeimm-300000, false"
  })
  void ourBytesAreUpstreams(String name, boolean client) throws Exception {
    start(name, client);

    for (Capture.Event event : capture.events()) {
      boolean ours = event.fromClient() == weAsk;
      switch (event.kind()) {
        case "wr_rx", "wc_rx", "direct", "read_request", "read_response" -> {
          if (!ours) {
            replay(event);
          }
        }
        default -> onCm(event, ours);
      }
    }

    compareEntries();
    int bytes = capture.bufferBytes();
    assertThat(region.buffer(Replayer.BYTES, bytes))
        .isEqualTo(peer.port.copy(peer.sourceAt, bytes));
    assertThat(peer.port.copy(peer.targetAt, bytes)).isEqualTo(region.buffer(0, bytes));
    assertEnds(endpoint, Disconnect.Reason.ORDERLY, ErrorCode.DISCONNECTED);
  }

  private void start(String name, boolean client) throws Exception {
    capture = Capture.load(name);
    weAsk = client;
    int lid = weAsk ? 1 : 2;
    Host host =
        Host.configured(
            "verbs_device rxe" + (lid - 1),
            "verbs_lid " + lid,
            "verbs_peers %d=fe80::ff:fe00:%1$d".formatted(3 - lid));
    adapter = open(closeLater(host.embed()));
    region = adapter.allocate(2L * Replayer.BYTES + 4096);
    granted = region.grant(Replayer.BYTES, Replayer.BYTES, Access.WRITE).handle();
    listener = closeLater(adapter.listen(PORT));
    peer = new Replayer(closeLater(new RealDevices()), 3 - lid, isDirect());
    UpstreamTestBase.fill(region.buffer(0, Replayer.BYTES), 1);
    UpstreamTestBase.fill(peer.port.memory.slice(peer.sourceAt, Replayer.BYTES), 2);
  }

  private boolean isDirect() {
    return (weAsk ? capture.server() : capture.client()).equals("HST");
  }

  private void onCm(Capture.Event event, boolean ours) throws IOException {
    ByteBuffer recorded = event.payload();
    if (!ours) {
      if (event.kind().equals("DREQ")) {
        awaitOurWork();
      }
      peer.port.sendCm(live(recorded, false));
      return;
    }
    EndpointOptions options =
        PLAIN.privateData(
            Arrays.copyOf(McmMsg.P_DATA.get(recorded, 0), McmMsg.P_SIZE.get(recorded)));
    switch (event.kind()) {
      case "REQ" -> {
        byte[] target = new byte[McmAddr.LAYOUT.size()];
        recorded.get(McmMsg.DADDR1_AT, target);
        McmAddr.QPN.put(ByteBuffer.wrap(target), peer.port.datagrams.number());
        endpoint = adapter.startConnect(Address.ofMcmAddr(target, PORT), PATIENCE, options);
      }
      case "REP" -> endpoint = listener.awaitRequest(PATIENCE).orElseThrow().startAccept(options);
      case "DREQ" -> {
        awaitOurWork();
        endpoint.disconnect(PATIENCE);
      }
      default -> {}
    }
    ByteBuffer sent = peer.awaitCm(McmMsg.OP.get(recorded));
    if (offer == null) {
      offer = sent;
      peer.join(sent);
      postOurWork();
    }
    ByteBuffer expected = live(recorded, true);
    // Upstream's is a random number, and it leaves an earlier message's private data in place.
    McmMsg.SYS_GUID.put(expected, McmMsg.SYS_GUID.getLong(sent));
    expected.put(
        McmMsg.P_DATA.offset() + McmMsg.P_SIZE.get(recorded),
        new byte[64 - McmMsg.P_SIZE.get(recorded)]);
    // The READs that dtest's consumer would take. None crosses a proxy.
    McmMsg.RD_IN.put(expected, 0);
    assertSame(event.kind(), McmMsg.LAYOUT, sent, expected);
  }

  /** A recorded CM message with this run's numbers. */
  private ByteBuffer live(ByteBuffer recorded, boolean ours) {
    ByteBuffer message = McmMsg.LAYOUT.allocate().put(0, recorded, 0, recorded.capacity());
    peer.patchOwn(message, !ours);
    int manager =
        McmAddr.QPN.get(
            ByteBuffer.wrap(adapter.mcmAddress(PORT).orElseThrow().mcmAddr().orElseThrow()));
    (ours ? McmMsg.SQPN : McmMsg.DQPN).put(message, manager);
    if (offer != null) {
      (ours ? McmMsg.SPORT : McmMsg.DPORT).put(message, McmMsg.SPORT.get(offer));
      for (int at : new int[] {McmMsg.SADDR1_AT, McmMsg.SADDR2_AT}) {
        int to = ours ? at : at + McmMsg.DADDR1_AT - McmMsg.SADDR1_AT;
        if (McmAddr.QPN.get(message, to) != 0) {
          McmAddr.QPN.put(message, to, McmAddr.QPN.get(offer, at));
        }
      }
    }
    if (!ours && theirRings == null) {
      theirRings = peer.rings(recorded);
    }
    ByteBuffer ourRecorded = capture.of(weAsk, weAsk ? "REQ" : "REP").get(0).payload();
    for (List<Field.Unsigned> half :
        List.of(
            List.of(McmWrcInfo.WR_ADDR, McmWrcInfo.WR_RKEY),
            List.of(McmWrcInfo.WC_ADDR, McmWrcInfo.WC_RKEY))) {
      long address = half.get(0).getLong(recorded, RINGS_AT);
      boolean isOurs = address == half.get(0).getLong(ourRecorded, RINGS_AT);
      for (Field.Unsigned field : address == 0 ? List.<Field.Unsigned>of() : half) {
        field.put(
            message, RINGS_AT, isOurs ? field.getLong(offer, RINGS_AT) : field.getLong(theirRings));
      }
    }
    return message;
  }

  /** What dtest does: a message, a write of its buffer, and the message again. */
  private void postOurWork() {
    for (int i = 0; i < receives(); i++) {
      endpoint.postReceive(i, region, 2L * Replayer.BYTES + 16L * i, 16);
    }
    Request write =
        new Request().write(11, theirBuffer(), 0).buffer(region, 0, capture.bufferBytes());
    endpoint.postSend(10, ourMessage());
    endpoint.post(capture.immediate() ? write.immediate(IMMEDIATE) : write);
    endpoint.postSend(12, ourMessage());
  }

  private int receives() {
    return capture.immediate() ? 3 : 2;
  }

  private void awaitOurWork() {
    List<Journal.Entry> done = new ArrayList<>();
    while (done.size() < 3 + receives()) {
      done.add(seen(endpoint).next());
    }
    assertThat(done).allMatch(entry -> entry.status() == Completion.Status.SUCCESS);
    assertThat(done.stream().filter(entry -> Objects.equals(entry.immediate(), IMMEDIATE)))
        .hasSize(receives() - 2);
  }

  private byte[] ourMessage() {
    return isDirect()
        ? capture.of(weAsk, "direct").get(0).payload().array()
        : Arrays.copyOf(
            McmWrRx.INLINE_DATA.get(capture.of(weAsk, "wr_rx").get(0).payload(), 0), 16);
  }

  private RemoteRegion theirBuffer() {
    if (isDirect()) {
      return new RemoteRegion(
          peer.port.keys.address(peer.targetAt), peer.port.keys.remoteKey(), Replayer.BYTES);
    }
    ByteBuffer write = capture.of(weAsk, "wr_rx").get(1).payload();
    return new RemoteRegion(
        MixWr.REMOTE_ADDR.getLong(write), MixWr.RKEY.get(write), Replayer.BYTES);
  }

  private void replay(Capture.Event event) {
    ByteBuffer entry = ByteBuffer.wrap(event.payload().array().clone());
    if (event.kind().equals("wc_rx")) {
      peer.sendWc(entry, event.slot(), theirBuffer().address());
    } else if (event.kind().equals("wr_rx")) {
      if (MixWr.OPCODE.get(entry) != ScriptedRings.SEND) {
        ByteBuffer first = capture.of(!weAsk, "wr_rx").get(1).payload();
        int offset = (int) (MixWr.REMOTE_ADDR.getLong(entry) - MixWr.REMOTE_ADDR.getLong(first));
        MixWr.REMOTE_ADDR.put(entry, granted.address() + offset);
        MixWr.RKEY.put(entry, granted.key());
        MixSge.ADDR.put(entry, McmWrRx.SG_AT, peer.port.keys.address(peer.sourceAt + offset));
        MixSge.LKEY.put(entry, McmWrRx.SG_AT, peer.port.keys.remoteKey());
        if (capture.bufferBytes() < RingWr.INLINE_BYTES) {
          peer.port
              .memory
              .window(0)
              .put(peer.sourceAt, entry, RingWr.INLINE_AT, capture.bufferBytes());
        }
      }
      peer.sendWr(entry, event.slot());
    }
  }

  private void compareEntries() {
    List<Capture.Event> wrs = capture.of(weAsk, "wr_rx");
    List<Capture.Event> wcs = capture.of(weAsk, "wc_rx");
    peer.await(() -> peer.wcs.size() >= wcs.size());
    assertThat(List.of(peer.wrs.size(), peer.wcs.size())).containsExactly(wrs.size(), wcs.size());
    for (int i = 0; i < wrs.size(); i++) {
      assertSame(
          "WR " + (i + 1),
          McmWrRx.LAYOUT,
          peer.wrs.get(i),
          expectedWr(wrs.get(i).payload(), peer.wrs.get(i)));
    }
    for (int i = 0; i < wcs.size(); i++) {
      assertSame("WC " + (i + 1), McmWcRx.LAYOUT, peer.wcs.get(i), wcs.get(i).payload());
    }
    if (isDirect()) {
      assertThat(peer.direct).hasSize(receives());
      assertThat(peer.port.copy(peer.inboxAt, peer.direct.get(0).bytes).array())
          .isEqualTo(ourMessage());
      assertThat(
              peer.direct.get(1).opcode == WorkCompletion.WRITE_RECEIVED
                  && peer.direct.get(1).immediate == 0x77770000)
          .isEqualTo(capture.immediate());
    }
  }

  /** Without what is the sender's own business, or leftover memory. */
  private ByteBuffer expectedWr(ByteBuffer recorded, ByteBuffer ours) {
    ByteBuffer wr = ByteBuffer.wrap(recorded.array().clone());
    for (Field.Unsigned own : List.of(McmWrRx.ORG_ID, McmWrRx.W_IDX)) {
      own.put(wr, own.getLong(ours));
    }
    for (Field.Unsigned staging : List.of(MixSge.ADDR, MixSge.LKEY)) {
      staging.put(wr, McmWrRx.SG_AT, staging.getLong(ours, McmWrRx.SG_AT));
    }
    McmWrRx.FLAGS.put(wr, McmWrRx.FLAGS.get(wr) & ~POSTED_INLINE);
    MixWr.SEND_FLAGS.put(wr, MixWr.SEND_FLAGS.get(wr) & 2);
    boolean send = MixWr.OPCODE.get(wr) == ScriptedRings.SEND;
    if (send) {
      MixWr.REMOTE_ADDR.put(wr, 0);
      MixWr.RKEY.put(wr, 0);
    }
    if (send || !capture.immediate()) {
      MixWr.IMM_DATA.put(wr, 0);
    }
    int length = MixSge.LENGTH.get(wr, McmWrRx.SG_AT);
    int inline = length < RingWr.INLINE_BYTES ? length : 0;
    wr.put(RingWr.INLINE_AT + inline, new byte[RingWr.INLINE_BYTES - inline]);
    return send ? wr : wr.put(RingWr.INLINE_AT, region.buffer(), 0, inline);
  }

  private static void assertSame(String what, Layout layout, ByteBuffer ours, ByteBuffer expected) {
    assertThat(ours.capacity()).as("the length of %s", what).isEqualTo(expected.capacity());
    Map<String, String> theirs = fieldsOf(layout, expected, 0, "");
    Map<String, String> differences = fieldsOf(layout, ours, 0, "");
    differences.entrySet().removeAll(theirs.entrySet());
    differences.replaceAll((name, value) -> value + ", not " + theirs.get(name));
    assertThat(differences).as(what).isEmpty();
  }

  private static Map<String, String> fieldsOf(
      Layout layout, ByteBuffer bytes, int base, String prefix) {
    Map<String, String> fields = new TreeMap<>();
    for (Field field : layout.fields()) {
      int at = base + field.offset();
      if (field instanceof Field.Nested nested && field.size() == nested.layout().size()) {
        fields.putAll(fieldsOf(nested.layout(), bytes, at, prefix + field.name() + "."));
      } else {
        fields.put(
            prefix + field.name(), HexFormat.of().formatHex(bytes.array(), at, at + field.size()));
      }
    }
    return fields;
  }
}
