package io.mpxyd.conformance.link;

import io.mpxyd.conformance.run.Expect;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.McmEnding;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** What the two ends of a connection know of each other, and the messages that follow from it. */
public final class Ends {
  // No two bytes of these are alike, so a wrong byte order shows.
  public static final int USER = 0x0001e2d3;
  private static final int PORT = 0xa1b2;
  private static final int FIRST_NUMBER = 0x8c7d6e00;

  private static final List<String> RINGS =
      Stream.of("wr_len", "wr_sz", "wr_end", "wc_len", "wc_sz", "wc_end")
          .map(name -> "msg.p_proxy." + name)
          .toList();

  public int ourPort = PORT;
  public final long ourNumber;
  public long id = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
  public int ourWrEnd = 511;
  public int ourWcEnd = 255;
  public boolean stream;
  public long theirNumber;
  public int theirWrEnd;
  public int theirWcEnd;

  private final Peer peer;
  private int theirPort;

  public Ends(Peer peer, int theirPort) {
    this.peer = peer;
    this.theirPort = theirPort;
    ourNumber = Integer.toUnsignedLong(FIRST_NUMBER + peer.connections.size());
    peer.connections.add(this);
  }

  /** For a REQ that has been taken already, whatever its port. */
  public static Ends askedBy(Peer peer, Frame request) {
    Ends ends = new Ends(peer, 0);
    ends.id = request.get("msg.sys_guid");
    ends.ourPort = (int) request.get("msg.dport");
    ends.learn(request);
    return ends;
  }

  public static byte[] ending(Cause cause) {
    return ending(cause.code, 0, false);
  }

  public static byte[] ending(int cause, long placed, boolean partial) {
    return Frame.of(McmEnding.LAYOUT)
        .with("cause", cause)
        .with("placed", placed)
        .with("partial", partial ? 1 : 0)
        .bytes();
  }

  public Frame ours(CmOp op, byte... privateData) {
    Frame message = address(message(op, privateData), "s", ourPort, ourNumber);
    address(message, "d", theirPort, theirNumber);
    return isOffer(op) ? withRings(message, ourWrEnd, ourWcEnd).with("msg.s_id", USER) : message;
  }

  /** Checks every byte of the connection's next message. From a REQ or a REP it learns the rest. */
  public Frame expect(Link link, CmOp op, byte... privateData) {
    Frame seen = link.take(op.name(), each -> each.is(LinkFrames.CM) && isOursOrStray(each));
    Expect.that("the next message", seen.is(op), op.name(), seen);
    Frame expected = message(op, privateData);
    if (isOffer(op)) {
      learn(seen);
      withRings(expected, theirWrEnd, theirWcEnd).adopt(seen, "msg.s_id");
      expected.adopt(seen, "msg.d_id");
    } else {
      RINGS.forEach(field -> expected.adopt(seen, field));
    }
    // A refusal may have the number that the acceptor had chosen.
    boolean unknown =
        theirNumber == 0 && (op == CmOp.REJ_CM || op == CmOp.REJ_USER || op == CmOp.DREP);
    address(expected, "s", theirPort, unknown ? seen.get("msg.saddr2.qpn") : theirNumber);
    boolean unanswered =
        op == CmOp.REQ
            || (op == CmOp.REJ_CM && seen.get("msg.daddr2.qpn") == 0 && theirNumber != 0);
    address(expected, "d", ourPort, unanswered ? 0 : ourNumber);
    return seen.expect(expected.with("msg.sys_guid", id));
  }

  public Frame expectRefusal(Link link, Cause cause) {
    return expect(link, CmOp.REJ_CM, ending(cause));
  }

  /** A frame that belongs to no connection is a fault that the next check should see. */
  boolean isOursOrStray(Frame frame) {
    return owns(frame) || peer.connections.stream().noneMatch(each -> each.owns(frame));
  }

  private boolean owns(Frame frame) {
    return frame.is(LinkFrames.CM)
        ? frame.get("msg.sys_guid") == id
        : frame.get("connection") == ourNumber;
  }

  private void learn(Frame offer) {
    if (offer.is(CmOp.REQ)) {
      theirPort = (int) offer.get("msg.sport");
    }
    theirNumber = offer.get("msg.saddr2.qpn");
    theirWrEnd = (int) offer.get("msg.p_proxy.wr_end");
    theirWcEnd = (int) offer.get("msg.p_proxy.wc_end");
    Expect.that(
        "the sender's port and number",
        (theirPort != 0 || offer.is(CmOp.REP)) && theirNumber != 0,
        "not 0",
        offer);
    for (int end : List.of(theirWrEnd, theirWcEnd)) {
      Expect.that(
          "an end of the rings of " + offer.name(),
          end > 0 && (end & (end + 1)) == 0,
          "2^n - 1",
          end);
    }
  }

  private Frame message(CmOp op, byte[] privateData) {
    return Frame.of(LinkFrames.CM)
        .with("msg.ver", 1)
        .with("msg.op", op.code)
        .with("msg.p_size", privateData.length)
        .with("msg.p_data", privateData)
        .with("msg.sys_guid", id);
  }

  private static boolean isOffer(CmOp op) {
    return op == CmOp.REQ || op == CmOp.REP;
  }

  /** The side is "s" for the sender, or "d". */
  private static Frame address(Frame message, String side, int port, long number) {
    for (String address : List.of("msg." + side + "addr1.", "msg." + side + "addr2.")) {
      message
          .with(address + "qpn", number)
          .with(address + "ep_map", 4)
          .with(address + "qp_type", 2);
    }
    return message.with("msg." + side + "port", port);
  }

  private Frame withRings(Frame message, int wrEnd, int wcEnd) {
    int slot = stream ? 1 : 256;
    List<Integer> values = List.of(slot * (wrEnd + 1), slot, wrEnd, 128 * (wcEnd + 1), 128, wcEnd);
    for (int i = 0; i < RINGS.size(); i++) {
      message.with(RINGS.get(i), values.get(i));
    }
    return message;
  }
}
