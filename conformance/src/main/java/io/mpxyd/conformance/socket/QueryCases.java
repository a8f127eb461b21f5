package io.mpxyd.conformance.socket;

import io.mpxyd.channel.WorkSlot;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.Session;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mix.MixAttr;
import io.mpxyd.protocol.mix.MixDeviceAttr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPing;
import io.mpxyd.protocol.mix.MixPong;
import io.mpxyd.protocol.mix.MixPortAttr;
import io.mpxyd.protocol.mix.MixProvAttr;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixStatPage;
import io.mpxyd.protocol.mix.MixStatus;
import java.nio.ByteBuffer;

/** Attributes, ping and statistics. */
final class QueryCases {
  private QueryCases() {}

  static void declare(Cases.Group cases) {
    cases.add(
        "MIX-51",
        "a ring of the stated size is taken, and a larger one is not",
        QueryCases::limits);
    cases.add("MIX-51 MIX-52", "the port is active, and there is no other", QueryCases::ports);
    cases.add(
        "MIX-53", "the daemon answers a ping of itself once", trial -> ping(trial, MixOp.PING));
    cases.add("MIX-53", "and likewise TRY_KEYS", trial -> ping(trial, MixOp.TRY_KEYS));
    cases.add(
        "MIX-54 MIX-55",
        "a snapshot is whole rows, the daemon's first, and has a last page",
        QueryCases::statistics);
  }

  private static void limits(Trial trial) {
    RawClient client = RawClient.open(trial);
    int most =
        (int)
            client
                .session
                .call(Message.of(MixOp.QUERY_DEVICE))
                .expect(MixDeviceAttr.MAX_SGE, 4)
                .get(MixDeviceAttr.MAX_SRQ_WR);
    Expect.that("max_srq_wr", most > 0 && most <= Limits.MAX_DEPTH, "1 to 65536", most);
    client.share(client.ring(most, WorkSlot.RECEIVE_BYTES));
    client.session.expectRefusal(
        client
            .ring(2 * most, WorkSlot.RECEIVE_BYTES)
            .describe(Message.of(MixOp.SRQ_CREATE), MixQueue.RING_AT),
        MixStatus.EINVAL);
    client
        .session
        .call(Message.of(MixOp.PROV_ATTR))
        .expect(MixProvAttr.MAX_MSG_SZ, MixAttr.ATTR_AT, 1 << 30);
  }

  private static void ports(Trial trial) {
    Session session = Session.open(trial, 0);
    session
        .call(Message.of(MixOp.QUERY_PORT, 1))
        .expect(MixPortAttr.STATE, 4)
        .expect(MixPortAttr.MAX_MSG_SZ, 1 << 30);
    session.expectRefusal(Message.of(MixOp.QUERY_PORT, 2), MixStatus.EFAULT);
  }

  private static void ping(Trial trial, MixOp op) {
    Session session = Session.open(trial, 0);
    session.call(Message.of(op).with(MixPing.TIMEOUT_MS, 10_000));
    session.event(MixOp.PONG).expect(MixPong.CAUSE, 0).text(MixPong.FABRIC);
    session.expectNoEvent(MixOp.PONG);
  }

  private static void statistics(Trial trial) {
    Session session = Session.open(trial, 0);
    Message page;
    int request = MixStatPage.FIRST;
    do {
      session.call(Message.of(MixOp.STAT, request));
      page = session.event(MixOp.STAT_PAGE);
      ByteBuffer rows = ByteBuffer.wrap(MixStatPage.ROWS.get(page.bytes(), 0));
      if (request == MixStatPage.FIRST) {
        Expect.equal("the kind of the first row", 1, rows.get(0));
      }
      int end = 0;
      while (end < page.get(MixStatPage.SIZE) && end + 3 <= rows.capacity()) {
        end += 3 + rows.getChar(end + 1);
      }
      page.expect(MixStatPage.SIZE, end);
      request = MixStatPage.NEXT;
    } while (page.get(MixStatPage.MORE) == 1);
    session.expectRefusal(Message.of(MixOp.STAT, MixStatPage.NEXT), MixStatus.EINVAL);
  }
}
