package io.mpxyd.test.sim;

import io.mpxyd.channel.ByteRing;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.Ring;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixDisconnect;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStream;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A program with one stream. It writes and reads in pieces of any size, and checks every byte. */
final class StreamSide extends StreamProgram {
  /** How it ends once it has written all; and what else a run can meet. */
  enum Seen {
    HALF_CLOSE,
    CLOSE,
    EXIT,
    ABORT,
    OUT_GROWN,
    IN_GROWN,
    READ_TO_THE_END,
    LOST
  }

  private static final int OUT_BIT = 0;
  private static final int IN_BIT = 1;
  private static final int MOST_BYTES = 4 * ByteRing.FIRST_BYTES;

  StreamSide peer = this;

  private final int port;
  private final Map<Seen, Integer> seen;
  private final Seen ending;
  private final int total;
  private final Memory memory = Memory.allocate(ByteRing.STREAM_BYTES);
  private final Ring out = ByteRing.header(memory, ByteRing.OUT_HEADER_AT);
  private final Ring in = ByteRing.header(memory, ByteRing.IN_HEADER_AT);
  private final Map<Integer, ByteRing> inRings = new HashMap<>();
  private final int[] sleepsSeen = new int[2];
  private ByteRing outRing = ByteRing.first(memory, ByteRing.OUT_AT);
  private Ring source = in;
  private Ring sink = out;
  private int id;
  private long written;
  private long read;
  private boolean started;
  private boolean stood;
  private boolean growing;
  private boolean wroteAll;
  private boolean closed;
  private @Nullable Cause cause;

  StreamSide(World world, Host host, int port, Map<Seen, Integer> seen) {
    super(world, host);
    this.port = port;
    this.seen = seen;
    ending =
        world.dice.of(
            List.of(
                Seen.HALF_CLOSE,
                Seen.HALF_CLOSE,
                Seen.HALF_CLOSE,
                Seen.CLOSE,
                Seen.EXIT,
                Seen.ABORT));
    total = world.dice.of(0, 300, 20_000, 20_000, 90_000);
    inRings.put(0, ByteRing.first(memory, ByteRing.IN_AT));
  }

  void prepare() {
    ByteBuffer request = Mix.message(MixOp.STREAM_CREATE, MixStream.CLOSE_ON_EXIT);
    MixStream.SIZE.put(request, memory.size());
    MixStream.IN_BIT.put(request, IN_BIT);
    call(request, memory, response -> id = MixStream.QP_ID.get(response));
    request = Mix.message(MixOp.LISTEN);
    MixListen.SID.put(request, port);
    call(request);
  }

  void connect() {
    started = true;
    ByteBuffer request = Mix.message(MixOp.CONNECT);
    MixConnect.QP_ID.put(request, id);
    MixConnect.TIMEOUT_MS.put(request, 60_000);
    MixConnect.PORT.put(request, peer.port);
    if (peer.host != host) {
      MixConnect.DAEMON_IP.put(request, 0, IpAddresses.encode(peer.host.address.getAddress()));
      MixConnect.DAEMON_PORT.put(request, peer.host.address.getPort());
    }
    call(request);
  }

  boolean isFinished() {
    return !isAlive() || (!isBusy() && (cause != null || !started));
  }

  long progress() {
    return read + written;
  }

  @Override
  void onEvent(MixOp op, ByteBuffer event, @Nullable Memory passed) {
    switch (op) {
      case CM_REQ -> {
        started = true;
        ByteBuffer accept = Mix.message(MixOp.CM_ACCEPT);
        MixCm.CM_ID.put(accept, MixCm.CM_ID.get(event));
        MixCm.QP_ID.put(accept, id);
        call(accept);
      }
      case CM_REP, CM_RTU -> stood = true;
      case STREAM_MEMORY -> onPeersMemory(Objects.requireNonNull(passed));
      case STREAM_WANTS -> {
        if (MixStream.SIZE.get(event) <= MOST_BYTES && !world.dice.oneIn(4)) {
          ByteRing larger =
              grow(MixStream.INBOUND, MixStream.SIZE.get(event), () -> count(Seen.IN_GROWN));
          inRings.putIfAbsent(larger.growth, larger);
        }
      }
      case ENDED -> {
        world.note(this, "hears", MixEnded.TEXT.get(event, 0));
        onEnded(Cause.of(MixEnded.CAUSE.get(event)));
      }
      default -> world.note(this, "hears", op);
    }
  }

  @Override
  void work() {
    if (!stood || closed || cause != null) {
      return;
    }
    if (readSome(world.dice.of(100, 5000, 100_000)) | writeSome()) {
      wake();
    } else if (wroteAll
        && ByteRing.ends(source.produced())
        && read == ByteRing.positionOf(source.produced())) {
      requireAllRead();
      disconnect(100_000);
    } else {
      in.announceSleep();
      out.announceSleep();
    }
  }

  @Override
  public String toString() {
    return "stream " + port + " on " + host;
  }

  private void onPeersMemory(Memory peers) {
    boolean first = peers.size() == ByteRing.STREAM_BYTES;
    ByteRing ring = first ? ByteRing.first(peers, ByteRing.OUT_AT) : ByteRing.grown(peers);
    inRings.put(ring.growth, ring);
    if (first) {
      source = ByteRing.header(peers, ByteRing.OUT_HEADER_AT);
      sink = ByteRing.header(peers, ByteRing.IN_HEADER_AT);
    }
  }

  private boolean readSome(int most) {
    ByteRing ring = inRings.get(ByteRing.growthOf(source.produced()));
    long end = Math.min(ByteRing.positionOf(source.produced()), read + most);
    if (ring == null || end == read) {
      return false;
    }
    for (; read < end; read++) {
      Violation.unless(
          ring.bytes.get(ring.index(read)) == peer.byteAt(read), this, "a byte is wrong");
    }
    in.release(read);
    tell(IN_BIT, in, source);
    return true;
  }

  private boolean writeSome() {
    if (wroteAll) {
      return false;
    } else if (written == total) {
      finishWriting();
      return true;
    }
    long end =
        Math.min(
            Math.min(total, sink.released() + outRing.size),
            written + world.dice.of(70, 3000, 100_000));
    if (end == written) {
      if (!growing && outRing.size < MOST_BYTES && world.dice.oneIn(2)) {
        growing = true;
        ByteRing[] larger = new ByteRing[1];
        larger[0] = grow(0, 2 * outRing.size, () -> moveTo(larger[0]));
      }
      return false;
    }
    for (; written < end; written++) {
      outRing.bytes.put(outRing.index(written), byteAt(written));
    }
    produce(false);
    return true;
  }

  private void moveTo(ByteRing larger) {
    if (!wroteAll) {
      count(Seen.OUT_GROWN);
      larger.succeed(outRing, sink.released(), written);
      outRing = larger;
      growing = false;
      produce(false);
    }
  }

  private ByteRing grow(int direction, int size, Runnable onTaken) {
    Memory larger = Memory.allocate(size);
    ByteBuffer request = Mix.message(MixOp.STREAM_GROW, direction);
    MixStream.QP_ID.put(request, id);
    MixStream.SIZE.put(request, size);
    call(
        request,
        larger,
        response -> {
          if (MixHdr.STATUS.get(response) == 0) {
            onTaken.run();
          }
        });
    return ByteRing.grown(larger);
  }

  private void finishWriting() {
    wroteAll = true;
    count(ending);
    switch (ending) {
      case HALF_CLOSE -> produce(true);
      case EXIT -> hangUp();
      default -> disconnect(ending == Seen.CLOSE ? 100_000 : 0);
    }
  }

  private void disconnect(int timeoutMs) {
    closed = true;
    ByteBuffer request = Mix.message(MixOp.DISCONNECT);
    MixDisconnect.QP_ID.put(request, id);
    MixDisconnect.TIMEOUT_MS.put(request, timeoutMs);
    call(request);
  }

  private void produce(boolean ends) {
    out.produce(outRing.word(written, ends));
    tell(OUT_BIT, out, sink);
  }

  private void tell(int bit, Ring own, Ring other) {
    if (own == other ? own.claimDoorbell() : other.sleeps() != sleepsSeen[bit]) {
      sleepsSeen[bit] = other.sleeps();
      ringDoorbell(bit);
    }
  }

  private void onEnded(Cause why) {
    cause = why;
    if (why == Cause.CLOSED) {
      Violation.unless(stood, this, "it was closed in order before it stood");
      if (!closed) {
        readSome(Integer.MAX_VALUE);
        requireAllRead();
      }
      return;
    }
    boolean aborted =
        (wroteAll && ending == Seen.ABORT) || (peer.wroteAll && peer.ending == Seen.ABORT);
    boolean unsettled =
        !(stood && peer.stood)
            && (world.chaos.hasCostTime() || world.network.isDisturbed(host, peer.host));
    Violation.unless(
        aborted || unsettled || world.network.isTroubled(host, peer.host),
        this,
        "it ended with " + why);
    if (!aborted) {
      count(Seen.LOST);
    }
  }

  private void requireAllRead() {
    Violation.unless(read == peer.total, this, "its end came after " + read + " bytes");
    count(Seen.READ_TO_THE_END);
  }

  private byte byteAt(long position) {
    return (byte) ((position + port) * 0x9e3779b97f4a7c15L >>> 56);
  }

  private void count(Seen what) {
    seen.merge(what, 1, Integer::sum);
  }
}
