package io.mpxyd.test.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mcm.McmWcRx;
import io.mpxyd.protocol.mcm.McmWrRx;
import io.mpxyd.protocol.mcm.McmWrcInfo;
import io.mpxyd.protocol.mcm.MixSge;
import io.mpxyd.protocol.mcm.MixWc;
import io.mpxyd.protocol.mcm.MixWr;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion.Status;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Grant;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.test.device.ScriptedPeer.Kind;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Upstream peers that break the rules. The daemon is shared, so each test shows that it goes on.
 */
@OnSoftRoce
class FaultyUpstreamTest extends UpstreamTestBase {
  @Test
  void aMalformedDatagramIsDroppedAndTheNextGoodOneWorks() throws IOException {
    ScriptedPeer peer = peer(Kind.MFO);
    Listener listener = closeLater(adapter.listen(0));
    long before = host.count(Counter.DATAGRAMS_DROPPED);

    for (UnaryOperator<ByteBuffer> fault :
        List.of(
            message -> message.slice(0, 100),
            set(McmMsg.VER, 0, 2),
            set(McmMsg.OP, 0, 99),
            set(McmMsg.P_SIZE, 0, 65),
            UnaryOperator.<ByteBuffer>identity())) {
      peer.spoil = fault;
      ask(peer, listener);
    }

    assertThat(listener.awaitRequest(PATIENCE).orElseThrow().privateData()).containsExactly(3);
    assertThat(host.count(Counter.DATAGRAMS_DROPPED) - before).isEqualTo(4);
  }

  @ParameterizedTest
  @CsvSource({"wr_sz, 128", "wr_end, 500", "wc_sz, 64", "wc_end, 0"})
  void aRingThatCannotBeUsedIsRefusedAtConnect(String name, int value) throws IOException {
    ScriptedPeer peer = peer(Kind.MFO);
    peer.spoil = set(field(McmWrcInfo.LAYOUT, name), McmMsg.P_PROXY_AT, value);

    ask(peer, closeLater(adapter.listen(0)));

    peer.await(CmOp.REJ_CM);
  }

  /** Lengths of 65536 and more do not fit the 16 bits in which upstream once swapped them. */
  @Test
  void ourRingsAreAdvertisedWholeAndTheirEchoIsNotTakenForThePeers() throws IOException {
    ScriptedPeer peer = peer(Kind.MFO);
    endpoint =
        adapter.startConnect(Address.ofMcmAddr(peer.address(), ScriptedPeer.PORT), PATIENCE, PLAIN);
    ByteBuffer request = peer.await(CmOp.REQ);
    assertThat(McmWrcInfo.WR_LEN.get(request, McmMsg.P_PROXY_AT)).isEqualTo(131_072);
    assertThat(McmWrcInfo.WC_LEN.get(request, McmMsg.P_PROXY_AT)).isEqualTo(65_536);

    peer.spoil =
        reply -> reply.put(McmMsg.P_PROXY_AT, request, McmMsg.P_PROXY_AT, McmWrcInfo.LAYOUT.size());
    peer.reply(request, EMPTY);

    assertEnds(endpoint, Reason.ABORTED, ErrorCode.PROTOCOL_ERROR);
  }

  @ParameterizedTest
  @ValueSource(strings = {"num_sge", "opcode", "inline", "length", "w_idx", "slot", "type"})
  void aBadWrEndsItsConnectionOnly(String fault) throws IOException {
    ScriptedPeer peer = connect(Kind.MFO, false);
    endpoint.postReceive(1, region, 0, BYTES);
    switch (fault) {
      case "num_sge" -> peer.data.spoilWr = set(MixWr.NUM_SGE, 0, 5)::apply;
      case "opcode" -> peer.data.spoilWr = set(MixWr.OPCODE, 0, 9)::apply;
      case "inline" -> peer.data.spoilWr = set(MixSge.LENGTH, McmWrRx.SG_AT, 97)::apply;
      case "length" -> peer.data.spoilWr = set(MixSge.LENGTH, McmWrRx.SG_AT, 1 << 29)::apply;
      case "w_idx" -> peer.data.spoilWr = set(McmWrRx.W_IDX, 0, 3)::apply;
      case "slot" -> peer.data.spoilWord = word -> word + 600;
      default -> peer.data.spoilWord = word -> word ^ 0x70000;
    }

    peer.data.post(ScriptedRings.SEND, fault.equals("length") ? 200 : 8, 0, 0, 0);

    assertBrokenByPeer();
  }

  @ParameterizedTest
  @ValueSource(strings = {"token", "wr_idx", "wr_tl", "slot"})
  void aForgedAnswerCompletesNothing(String fault) throws IOException {
    ScriptedPeer peer = connect(Kind.MFO, true);
    switch (fault) {
      case "token" -> peer.data.spoilWc = set(MixWc.WR_ID, 0, 0x7f00_0000_1000L)::apply;
      case "wr_idx" -> peer.data.spoilWc = set(McmWcRx.WR_IDX, 0, 9)::apply;
      case "wr_tl" -> peer.data.spoilWc = set(McmWcRx.WR_TL, 0, 9)::apply;
      default -> peer.data.spoilWord = word -> word + 1;
    }

    endpoint.postSend(1, new byte[8]);
    peer.data.nextMessage();

    assertBrokenByPeer();
  }

  @Test
  void theReceiversStateInAWrsFlagsChangesNothing() throws IOException {
    ScriptedPeer peer = connect(Kind.HST, false);
    peer.data.spoilWr = wr -> McmWrRx.FLAGS.put(wr, McmWrRx.FLAGS.get(wr) | 0x3f00);
    ByteBuffer message = fill(peer.data.source.slice(0, 5000), 1);
    endpoint.postReceive(1, region, 0, BYTES);

    peer.data.post(ScriptedRings.SEND, 5000, 0, 0, 0);
    peer.data.awaitAnswers();

    assertThat(region.buffer(0, next().length())).isEqualTo(message);
  }

  @ParameterizedTest
  @ValueSource(strings = {"unknown key", "freed key", "past the end", "wrap"})
  void aWriteOutsideAGrantChangesNoByteAndReturnsStatus10(String fault) throws IOException {
    ScriptedPeer peer = connect(Kind.MFO, false);
    Grant grant = region.grant(0, 4096, Access.WRITE);
    RemoteRegion handle = grant.handle();
    if (fault.equals("freed key")) {
      grant.close();
    }
    long address =
        fault.equals("wrap") ? -8 : handle.address() + (fault.equals("past the end") ? 4090 : 0);
    fill(peer.data.source, 1);

    peer.data.post(
        ScriptedRings.WRITE, 200, address, handle.key() + (fault.equals("unknown key") ? 1 : 0), 0);
    peer.data.awaitAnswers();

    assertThat(peer.data.statuses).containsExactly(10);
    assertThat(region.buffer()).isEqualTo(ByteBuffer.allocate(2 * BYTES));
    assertEnds(endpoint, Reason.ABORTED, ErrorCode.REMOTE_ACCESS_DENIED);
  }

  @Test
  void aCmMessageInTheWrongStateIsCountedAndHarmsNothing() throws IOException {
    ScriptedPeer peer = connect(Kind.MFO, true);
    long before = host.count(Counter.MCM_CM_ERR_UNEXPECTED_STATE);

    peer.send(CmOp.DREP, EMPTY);

    Program.soon().until(() -> host.count(Counter.MCM_CM_ERR_UNEXPECTED_STATE) > before);
    endpoint.postSend(1, new byte[8]);
    peer.data.nextMessage();
    assertThat(next().status()).isEqualTo(Status.SUCCESS);
  }

  @Test
  void aPeerThatDiesIsNoticedThoughNothingIsSentToIt() throws Exception {
    attach(closeLater(daemon("fabric_timeout_ms 4000")));
    ScriptedPeer peer = connect(Kind.HST, true);

    peer.die();

    assertEnds(endpoint, Reason.LOST, ErrorCode.PEER_LOST, "did not answer");
  }

  @Test
  void aDiallerThatNeverConfirmsIsGivenUpOn() throws Exception {
    attach(closeLater(daemon("fabric_timeout_ms 4000")));
    ScriptedPeer peer = peer(Kind.MFO);

    endpoint = requestFrom(peer).startAccept(PLAIN);

    assertEnds(endpoint, Reason.LOST, ErrorCode.TIMED_OUT, "fell silent");
  }

  private void assertBrokenByPeer() {
    assertThat(next().status()).isEqualTo(Status.FLUSHED);
    assertEnds(endpoint, Reason.ABORTED, ErrorCode.PROTOCOL_ERROR, "the peer broke the protocol");
  }

  private static UnaryOperator<ByteBuffer> set(Field.Unsigned field, int at, long value) {
    return bytes -> {
      field.put(bytes, at, value);
      return bytes;
    };
  }

  private static Field.Unsigned field(Layout layout, String name) {
    return (Field.Unsigned)
        layout.fields().stream().filter(each -> each.name().equals(name)).findAny().orElseThrow();
  }
}
