package io.mpxyd.conformance.socket;

import io.mpxyd.conformance.raw.Handle;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.RingPair;
import io.mpxyd.conformance.raw.Session;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Skip;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.MixEvict;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatPage;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.protocol.stat.Moved;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.protocol.stat.RowReader;
import io.mpxyd.protocol.stat.Snapshot;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Totals, and the admin socket. Only the suite's own clients are ever evicted. */
final class AdminCases {
  private AdminCases() {}

  static void declare(Cases.Group cases) {
    cases.add(
        "ADM-1", "the clients' socket takes no administrator's request", AdminCases::elsewhere);
    cases.add("ADM-2", "no session opens on the admin socket", AdminCases::noOpening);
    cases.add("ADM-3", "an evicted client is told why, and its peer too", AdminCases::eviction);
    cases.add(
        "ADM-4", "an EVICT of nobody, or with bad values, is refused", AdminCases::badEvictions);
    cases.add(
        "ADM-9", "a READ counts for its requester, beyond its connection", AdminCases::totals);
  }

  private static void elsewhere(Trial trial) {
    Session session = Session.open(trial, 0);
    session.expectRefusal(Message.of(MixOp.EVICT, MixEvict.CLIENT), MixStatus.EPERM);
    session.expectRefusal(Message.of(MixOp.DRAIN, 0), MixStatus.EPERM);
  }

  private static void noOpening(Trial trial) {
    expectRefusal(admin(trial), Message.of(MixOp.IA_OPEN), MixStatus.EPERM);
  }

  private static void eviction(Trial trial) {
    Session admin = admin(trial);
    Duet<RingPair> duet = Duet.open(trial);
    admin
        .call(
            Message.of(MixOp.EVICT, MixEvict.CLIENT)
                .with(MixEvict.SUBJECT, idOf(duet.near().client))
                .with(MixEvict.REASON, "a test"))
        .expect(MixEvict.CLIENTS, 1);
    String words = duet.near().client.session.expectEnd(MixStatus.ECONNRESET);
    Expect.that(
        "the words",
        words.contains("a test") && words.contains("mpxy-conformance"),
        "the reason and the administrator's name",
        words);
    duet.far().expectEnded(Cause.EVICTED);
  }

  private static void badEvictions(Trial trial) {
    Session admin = admin(trial);
    RawClient client = RawClient.open(trial);
    long id = idOf(client);
    for (Message request :
        List.of(
            Message.of(MixOp.EVICT, MixEvict.CLIENT),
            Message.of(MixOp.EVICT, MixEvict.PROCESS),
            Message.of(MixOp.EVICT, MixEvict.USER).with(MixEvict.SUBJECT, -1),
            Message.of(MixOp.EVICT, 99).with(MixEvict.SUBJECT, id),
            Message.of(MixOp.EVICT, MixEvict.CLIENT)
                .with(MixEvict.SUBJECT, id)
                .with(MixEvict.REFUSE_MS, -1))) {
      expectRefusal(admin, request, MixStatus.EINVAL);
    }
    client.session.roundTrip();
  }

  private static void totals(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Handle target = duet.grant(duet.room(300));
    duet.near().expectSuccess(duet.near().post(Work.write(target, duet.data(100))));
    duet.near().expectSuccess(duet.near().post(Work.read(target, duet.data(300))));
    duet.near().client.session.call(Message.of(MixOp.QP_FREE, duet.near().id));
    Expect.same(
        "the requester's totals",
        List.of(new Moved(2, 100, 300, 0, 0)),
        totalsOf(duet.near().client));
    Expect.same(
        "the responder's totals",
        List.of(new Moved(0, 0, 0, 100, 300)),
        totalsOf(duet.far().client));
  }

  private static void expectRefusal(Session admin, Message request, int status) {
    admin.send(request);
    admin.expectRefused(MixOp.of((int) request.get(MixHdr.OP)).orElseThrow(), status);
  }

  private static List<Moved> totalsOf(RawClient client) {
    long id = idOf(client);
    return snapshot(client.session).all(Row.ClientTotal.class).stream()
        .filter(row -> row.client() == id)
        .map(Row.ClientTotal::moved)
        .toList();
  }

  /** A port has one listener, which tells that client's row from all others. */
  static long idOf(RawClient client) {
    int port = client.listen(1);
    return snapshot(client.session).all(Row.Listener.class).stream()
        .filter(row -> row.port() == port)
        .findAny()
        .orElseThrow()
        .client();
  }

  private static Session admin(Trial trial) {
    String path = snapshot(Session.connect(trial)).control().adminSocket();
    if (path.isEmpty() || !Files.isWritable(Path.of(path))) {
      throw new Skip("needs an admin socket that this user may use");
    }
    Session admin = Session.connect(trial, Path.of(path));
    admin.call(Session.hello(0));
    return admin;
  }

  static Snapshot snapshot(Session session) {
    List<Row> rows = new ArrayList<>();
    Message page;
    do {
      session.call(Message.of(MixOp.STAT, rows.isEmpty() ? MixStatPage.FIRST : MixStatPage.NEXT));
      page = session.event(MixOp.STAT_PAGE);
      rows.addAll(RowReader.read(page.bytes()));
    } while (page.get(MixStatPage.MORE) == 1);
    return new Snapshot(rows);
  }
}
