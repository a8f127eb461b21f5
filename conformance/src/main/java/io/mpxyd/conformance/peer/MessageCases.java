package io.mpxyd.conformance.peer;

import io.mpxyd.conformance.link.Connection;
import io.mpxyd.conformance.link.Ends;
import io.mpxyd.conformance.link.Frame;
import io.mpxyd.conformance.link.Link;
import io.mpxyd.conformance.link.Peer;
import io.mpxyd.conformance.link.Segments;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixOp;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** Which messages count, and to which connection they belong. */
final class MessageCases {
  private static final long NO_CONNECTION = 0xfffffff0L;

  private MessageCases() {}

  static void declare(Cases.Group alone, Cases.Group withClient) {
    dropped(alone, "MCM-2", "a message of version 2", "msg.ver", 2);
    dropped(alone, "MCM-2", "a message in the wrong byte order", "msg.ver", 0x100);
    dropped(alone, "MCM-2", "a message with op 0", "msg.op", 0);
    dropped(alone, "MCM-2", "a message with op 8", "msg.op", 8);
    dropped(alone, "MCM-2", "a message with 65 bytes of private data", "msg.p_size", 65);
    dropped(alone, "MCM-5", "a REQ without its sender's number", "msg.saddr2.qpn", 0);
    dropped(alone, "MCM-5", "a REQ with a receiver's number", "msg.daddr2.qpn", NO_CONNECTION);
    withClient.add(
        "MCM-3", "fields that a link does not use are ignored", MessageCases::unusedFields);
    withClient.add("MCM-4", "connections have different numbers", MessageCases::numbers);
    withClient.add(
        "MCM-5", "a DREQ with the right number and a wrong id is dropped", MessageCases::wrongId);
    withClient.add(
        "MCM-6",
        "another peer cannot end a connection, or write through it",
        MessageCases::otherPeer);
    alone.add(
        "MCM-1 MCM-7",
        "a REP for no connection is refused with WITHDRAWN",
        trial ->
            unmatched(trial, CmOp.REP, (ends, link) -> ends.expectRefusal(link, Cause.WITHDRAWN)));
    alone.add(
        "MCM-1 MCM-7",
        "a DREQ for no connection gets a DREP",
        trial -> unmatched(trial, CmOp.DREQ, (ends, link) -> ends.expect(link, CmOp.DREP)));
    for (CmOp op : List.of(CmOp.REJ_USER, CmOp.REJ_CM, CmOp.RTU, CmOp.DREP)) {
      alone.add(
          "MCM-7",
          op + " for no connection gets no answer",
          trial -> unmatched(trial, op, (ends, link) -> {}));
    }
    alone.add(
        "MCM-1 MCM-9",
        "a REQ for a port with no listener is refused",
        trial -> Peer.of(trial).link().expectOnlyService());
    alone.add("MCM-11", "the last 1024 refusals are remembered", MessageCases::remembered);
    alone.add(
        "MCM-15",
        "a REQ is refused after the withdrawal that overtook it",
        MessageCases::overtaken);
  }

  private static void dropped(
      Cases.Group cases, String requirement, String what, String field, long value) {
    cases.add(
        requirement,
        what + " is dropped",
        trial -> {
          Peer peer = Peer.of(trial);
          Link link = peer.link();
          link.send(new Ends(peer, 0).ours(CmOp.REQ).with(field, value));
          link.expectOnlyService();
        });
  }

  private static void unusedFields(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    Frame request =
        c.ends.ours(CmOp.REQ).with("msg.p_data", Span.pattern(1, 64)).with("msg.p_size", 3);
    for (String field :
        List.of(
            "sqpn",
            "dqpn",
            "rd_in",
            "mtu",
            "seg_sz",
            "saddr1.qpn",
            "daddr1.qpn",
            "saddr2.family",
            "saddr2.lid",
            "saddr2.ep_map",
            "daddr2.qp_type",
            "p_proxy.wr_addr",
            "p_proxy.wr_len",
            "p_proxy.wr_sz",
            "p_proxy.wc_rkey",
            "p_proxy.wc_sz")) {
      request.with("msg." + field, -1);
    }
    c.link.send(request);
    Message event = c.client.session.event(MixOp.CM_REQ).expect(McmMsg.P_SIZE, MixCm.MSG_AT, 3);
    c.accept(event.expect(McmMsg.P_DATA, MixCm.MSG_AT, Arrays.copyOf(Span.pattern(1, 64), 3)));
    c.confirm().expectWorking();
  }

  private static void numbers(Trial trial) throws IOException {
    Connection first = Connection.open(trial);
    List<Connection> all = List.of(first, first.sibling().establish(), first.sibling().establish());
    List<Long> numbers = all.stream().map(each -> each.ends.theirNumber).toList();
    Expect.that("the numbers", Set.copyOf(numbers).size() == all.size(), "all different", numbers);
    all.forEach(Connection::expectWorking);
  }

  private static void wrongId(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.link.send(
        c.ends.ours(CmOp.DREQ, Ends.ending(Cause.ABORTED)).with("msg.sys_guid", c.ends.id ^ 1));
    c.expectQuiet();
    c.expectWorking();
  }

  private static void otherPeer(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Span target = c.client.allocate(8);
    Frame write = Segments.whole(Work.write(c.client.grant(target, Mix.RIGHT_WRITE), c.data(8)));
    Link stranger = Peer.of(trial).link();
    stranger.send(write.with("connection", c.ends.theirNumber).with("slot", 1));
    stranger.send(c.ourResume(1));
    stranger.send(c.ends.ours(CmOp.DREQ, Ends.ending(Cause.ABORTED)));
    c.ends.expect(stranger, CmOp.DREP);
    stranger.expectOnlyService();
    target.expectUntouched("the grant");
    c.expectWorking();
  }

  private static void unmatched(Trial trial, CmOp op, BiConsumer<Ends, Link> answer)
      throws IOException {
    Peer peer = Peer.of(trial);
    Link link = peer.link();
    Ends ends = new Ends(peer, 0x1b2c);
    ends.theirNumber = NO_CONNECTION;
    link.send(ends.ours(op));
    answer.accept(ends, link);
    link.expectOnlyService();
  }

  private static void remembered(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    Link link = peer.link();
    Ends first = new Ends(peer, 0);
    // Forgotten, it would be refused for another cause when it comes with valid rings.
    link.send(first.ours(CmOp.REQ).with("msg.p_proxy.wr_end", 0));
    Frame refusal = first.expectRefusal(link, Cause.PROTOCOL_ERROR);
    Frame other = new Ends(peer, 0).ours(CmOp.REQ);
    IntStream.range(1, 1024).forEach(id -> link.send(other.with("msg.sys_guid", id)));
    IntStream.range(1, 1024).forEach(id -> link.next("REJ_CM").expect("msg.sys_guid", id));
    link.send(first.ours(CmOp.REQ));
    link.next("REJ_CM").expect(refusal);
  }

  private static void overtaken(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    Link link = peer.link();
    Ends ends = new Ends(peer, 0);
    link.send(ends.ours(CmOp.REJ_CM, Ends.ending(Cause.WITHDRAWN)));
    link.send(ends.ours(CmOp.REQ));
    ends.expectRefusal(link, Cause.WITHDRAWN);
    link.expectOnlyService();
  }
}
