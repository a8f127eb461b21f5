package io.mpxyd.conformance.socket;

import static io.mpxyd.channel.Libc.C;
import static io.mpxyd.protocol.mix.MixStatus.EADDRINUSE;
import static io.mpxyd.protocol.mix.MixStatus.EINVAL;
import static io.mpxyd.protocol.mix.MixStatus.ENOMEM;
import static io.mpxyd.protocol.mix.MixStatus.EPERM;

import io.mpxyd.channel.ByteRing;
import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Party;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.RawStream;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mcm.McmWrcInfo;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStream;
import java.util.List;

/** Making streams, and those between two clients of one daemon. */
final class StreamCases {
  private static final int LARGER = 4 * ByteRing.FIRST_BYTES;
  private static final int PROT_READ_WRITE = 3;
  private static final int MAP_SHARED = 1;

  private StreamCases() {}

  static void declare(Cases.Group cases) {
    cases.add(
        "MIX-160", "a stream needs its capability, its memory and two bits", StreamCases::made);
    cases.add("MIX-161", "a stream connects only with a stream", StreamCases::kinds);
    cases.add("MIX-163", "each end gets the other's memory, to read only", StreamCases::introduced);
    cases.add("MIX-164", "a doorbell wakes the peer", StreamCases::woken);
    cases.add("MIX-165", "a larger ring is passed to the peer", StreamCases::grown);
    cases.add("MIX-168", "a close or an exit is told to the peer", StreamCases::ended);
  }

  private static void made(Trial trial) {
    RawClient plain = RawClient.open(trial);
    refuse(plain, RawStream.createRequest(plain, 0), EPERM);
    RawClient client = RawStream.client(trial);
    refuse(client, RawStream.createRequest(client, 0).with(MixStream.SIZE, LARGER), EINVAL);
    refuse(
        client, RawStream.createRequest(client, 0).with(MixStream.IN_BIT, ReadyMap.BITS), EINVAL);
    Message first = RawStream.createRequest(client, 0);
    RawStream.send(client, first);
    client.session.response(MixOp.STREAM_CREATE);
    refuse(client, first, EADDRINUSE);
    SealedMemory.Created small = client.createMemory(4096);
    client.session.send(RawStream.createRequest(client, 0), small.descriptor());
    C.close(small.descriptor());
    client.session.expectRefused(MixOp.STREAM_CREATE, ENOMEM);
    client.session.send(RawStream.createRequest(client, 0));
    client.session.expectEnd(EINVAL);
  }

  private static void kinds(Trial trial) {
    RawClient client = RawStream.client(trial);
    RawStream toOld = RawStream.create(client, 0);
    toOld.connect(RawClient.open(trial).listen(1));
    toOld.expectEnded(Cause.OTHER_KIND);
    for (boolean streamAsks : List.of(true, false)) {
      Party requester = streamAsks ? RawStream.create(client, 0) : client.pair();
      Party acceptor = streamAsks ? client.pair() : RawStream.create(client, 0);
      requester.connect(client.listen(1));
      Message request = client.session.event(MixOp.CM_REQ);
      request.expect(McmWrcInfo.WR_SZ, MixCm.MSG_AT + McmMsg.P_PROXY_AT, streamAsks ? 1 : 256);
      acceptor.accept(request);
      requester.expectEnded(Cause.OTHER_KIND);
      acceptor.expectEnded(Cause.WITHDRAWN);
    }
  }

  private static void introduced(Trial trial) {
    List<RawStream> ends = join(trial, 0);
    for (int i = 0; i < 2; i++) {
      RawStream reader = ends.get(1 - i);
      ends.get(i).write(Span.pattern(i, 100));
      reader.expectBytes(Span.pattern(i, 100));
      int memfd = reader.peersDescriptor;
      Expect.equal(
          "a writable mapping", -1, C.mmap(0, 4096, PROT_READ_WRITE, MAP_SHARED, memfd, 0));
      Expect.equal("a write", -1, C.write(memfd, reader.outRing.memory.address(), 1));
      Expect.equal("a truncation", -1, C.ftruncate(memfd, 0));
    }
  }

  private static void woken(Trial trial) {
    List<RawStream> ends = join(trial, 0);
    RawStream writer = ends.get(0);
    RawStream reader = ends.get(1);
    expectWake(reader, reader.in, () -> writer.write(new byte[1]));
    expectWake(writer, writer.out, () -> reader.release(1));
  }

  private static void grown(Trial trial) {
    RawStream fresh = RawStream.create(RawStream.client(trial), 0);
    refuse(fresh.client, fresh.growRequest(0, LARGER), EINVAL);
    List<RawStream> ends = join(trial, 0);
    RawStream writer = ends.get(0);
    writer.write(Span.pattern(1, 10_000));
    writer.moveTo(writer.grow(0, LARGER), 0);
    writer.write(Span.pattern(2, 50_000));
    ends.get(1).meet(LARGER);
    ends.get(1).expectBytes(Span.pattern(1, 10_000));
    ends.get(1).expectBytes(Span.pattern(2, 50_000));
    refuse(writer.client, writer.growRequest(0, LARGER), EINVAL);
    refuse(writer.client, writer.growRequest(0, 3 * LARGER), EINVAL);
    refuse(writer.client, writer.growRequest(MixStream.INBOUND, LARGER), EINVAL);
  }

  private static void ended(Trial trial) {
    List<RawStream> closed = join(trial, 0);
    closed.get(0).disconnect(60_000);
    closed.forEach(each -> each.expectEnded(Cause.CLOSED));
    for (int flags : List.of(0, MixStream.CLOSE_ON_EXIT)) {
      List<RawStream> ends = join(trial, flags);
      ends.get(0).write(Span.pattern(3, 100));
      ends.get(0).client.session.close();
      ends.get(1).expectEnded(flags == 0 ? Cause.CLIENT_GONE : Cause.CLOSED);
      ends.get(1).expectBytes(Span.pattern(3, 100));
    }
  }

  private static void expectWake(RawStream sleeper, Ring header, Runnable move) {
    int word = header.announceSleep();
    move.run();
    sleeper.client.session.await(
        "a wake-up", () -> header.bytes().getInt(Ring.WAKE_AT) == word + 1);
  }

  private static List<RawStream> join(Trial trial, int flags) {
    List<RawStream> ends =
        List.of(
            RawStream.create(RawStream.client(trial), flags),
            RawStream.create(RawStream.client(trial), flags));
    ends.get(0).connect(ends.get(1).client.listen(1));
    ends.get(1).accept(ends.get(1).client.session.event(MixOp.CM_REQ));
    for (RawStream end : ends) {
      Message first = end.client.session.nextEvent();
      Expect.that("the first event", first.is(MixOp.STREAM_MEMORY), "STREAM_MEMORY", first);
      end.meet(ByteRing.STREAM_BYTES);
    }
    ends.get(0).expectEstablished(MixOp.CM_REP);
    ends.get(1).expectEstablished(MixOp.CM_RTU);
    return ends;
  }

  private static void refuse(RawClient client, Message request, int status) {
    RawStream.send(client, request);
    client.session.expectRefused(
        request.is(MixOp.STREAM_GROW) ? MixOp.STREAM_GROW : MixOp.STREAM_CREATE, status);
  }
}
