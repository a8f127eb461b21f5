package io.mpxyd.test.soak;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;

/**
 * One side of checked traffic. In each round it writes to the peer, reads that back, counts the
 * round in the peer's memory with an atomic, and sends a message. The peer does likewise. Lengths
 * and bytes follow from the connection's id, the direction and the round, so both know them.
 */
public final class Conversation implements AutoCloseable {
  /** How many rounds may be in flight. */
  static final int WINDOW = 4;

  private static final int STEPS = 4;
  private static final int READ_STEP = 1;
  private static final int ATOMIC_STEP = 2;
  private static final int SLOT_BYTES = 160 << 10;
  private static final int SMALL_BYTES = 2048;
  private static final int ONE_LARGE_IN = 16;
  private static final int NOISE_OFFSETS = 1 << 16;
  private static final ByteBuffer NOISE = noise();

  /** The counter has the first page, whatever its size. */
  private static final int COUNTER = 0;

  private static final int AREAS_AT = 64 << 10;

  /** The rest of the region. The grant reaches to the end of the first. */
  private enum Area {
    TARGET,
    SOURCE,
    READ_BACK,
    INBOX;

    int slot(long round) {
      return AREAS_AT + (ordinal() * WINDOW + (int) (round % WINDOW)) * SLOT_BYTES;
    }
  }

  private final Backing backing;
  private final Region region;
  private final RemoteRegion granted;
  private final boolean dialled;
  private final BiConsumer<Tally, String> faults;
  private Endpoint endpoint;
  private RemoteRegion remote;
  private long rounds;
  private long ended;
  private long receivesPosted;
  private long receivesEnded;
  private long received;
  private boolean failed;
  private boolean cut;

  /** The listener is told of each request that is lost, repeated or corrupt. */
  public Conversation(Adapter adapter, boolean dialled, BiConsumer<Tally, String> faults) {
    this(adapter, Backing.Kind.ALLOCATED, dialled, faults);
  }

  Conversation(
      Adapter adapter, Backing.Kind kind, boolean dialled, BiConsumer<Tally, String> faults) {
    this.dialled = dialled;
    this.faults = faults;
    backing = Backing.of(adapter, kind, Area.INBOX.slot(0) + WINDOW * SLOT_BYTES);
    region = backing.region();
    granted = region.grant(0, Area.SOURCE.slot(0), Access.values()).handle();
  }

  /** What the peer's {@link #begin} needs. */
  public RemoteRegion granted() {
    return granted;
  }

  public void begin(Endpoint connected, RemoteRegion peersGrant) {
    endpoint = connected;
    remote = peersGrant;
  }

  /** Posts what the window allows, up to that many rounds in all. */
  public void advance(long allRounds) {
    for (; receivesPosted < received + WINDOW; receivesPosted++) {
      endpoint.postReceive(receivesPosted, region, Area.INBOX.slot(receivesPosted), SLOT_BYTES);
    }
    for (; rounds < Math.min(allRounds, ended / STEPS + WINDOW); rounds++) {
      endpoint.post(requestsOf(rounds));
    }
  }

  /**
   * Cuts its file short under the requests in flight, so that copies fail. It spares the counter,
   * as an atomic on a vanishing page can crash a JVM. From here on only the peer can compare bytes.
   */
  void cutFile() {
    cut = true;
    backing.cutTo(AREAS_AT);
  }

  /** Whether that many rounds have ended in each direction. */
  public boolean hasDone(long allRounds) {
    return !failed && ended == allRounds * STEPS && received == allRounds;
  }

  public long received() {
    return received;
  }

  public void check(Completion completion) {
    if (completion.operation() == Completion.Operation.RECEIVE) {
      expect("the receive that ended", completion.id(), receivesEnded);
      receivesEnded = completion.id() + 1;
      if (completion.succeeded()) {
        checkMessage(completion);
      }
      return;
    }
    expect("the request that ended", completion.id(), ended);
    ended = completion.id() + 1;
    long round = completion.id() / STEPS;
    if (!completion.succeeded()) {
      failed = true;
    } else if (failed) {
      fault(Tally.LOST, "request " + completion.id() + " succeeded after one that failed");
    } else if (completion.id() % STEPS == READ_STEP) {
      ByteBuffer written = contents(round, dialled);
      compare("read " + round, region.buffer(Area.READ_BACK.slot(round), written.limit()), written);
    } else if (completion.id() % STEPS == ATOMIC_STEP && completion.previousValue() != round) {
      fault(
          completion.previousValue() > round ? Tally.REPEATED : Tally.LOST,
          "atomic " + round + " found " + completion.previousValue());
    }
  }

  /** To be called after the disconnect. */
  public void checkAllEnded() {
    if (ended != rounds * STEPS || receivesEnded != receivesPosted) {
      fault(Tally.LOST, "some requests never ended");
    }
  }

  @Override
  public void close() {
    backing.close();
  }

  @Override
  public String toString() {
    return "connection %016x, %s (%d of %d requests and %d of %d receives ended)"
        .formatted(
            endpoint == null ? 0 : endpoint.id(),
            dialled ? "dialled" : "accepted",
            ended,
            rounds * STEPS,
            receivesEnded,
            receivesPosted);
  }

  private List<Request> requestsOf(long round) {
    ByteBuffer contents = contents(round, dialled);
    int length = contents.limit();
    int source = Area.SOURCE.slot(round);
    long target = Area.TARGET.slot(round);
    if (!cut) {
      region.buffer(source, length).put(contents);
    }
    long id = round * STEPS;
    List<Request> batch = new ArrayList<>();
    batch.add(new Request().write(id, remote, target).buffer(region, source, length));
    batch.add(
        new Request()
            .read(id + READ_STEP, remote, target)
            .buffer(region, Area.READ_BACK.slot(round), length));
    batch.add(
        round % 2 == 0
            ? new Request().fetchAndAdd(id + ATOMIC_STEP, remote, COUNTER, 1)
            : new Request().compareAndSwap(id + ATOMIC_STEP, remote, COUNTER, round, round + 1));
    batch.add(
        new Request().send(id + STEPS - 1).buffer(region, source, length).immediate((int) round));
    return batch;
  }

  private void checkMessage(Completion completion) {
    int round = completion.immediate();
    expect("the message that arrived", round, received);
    received++;
    compare(
        "message " + round,
        region.buffer(Area.INBOX.slot(completion.id()), completion.length()),
        contents(round, !dialled));
    if (region.buffer(COUNTER, Long.BYTES).order(ByteOrder.nativeOrder()).getLong() <= round) {
      fault(Tally.LOST, "message " + round + " overtook its round's atomic");
    }
  }

  private ByteBuffer contents(long round, boolean ofDialler) {
    SplittableRandom dice = new SplittableRandom(endpoint.id() + 2 * round + (ofDialler ? 1 : 0));
    int length = dice.nextInt(1 + (dice.nextInt(ONE_LARGE_IN) == 0 ? SLOT_BYTES : SMALL_BYTES));
    return NOISE.slice(dice.nextInt(NOISE_OFFSETS), length);
  }

  private void expect(String what, long actual, long next) {
    if (actual != next) {
      fault(actual < next ? Tally.REPEATED : Tally.LOST, what + " is " + actual + ", not " + next);
    }
  }

  private void compare(String what, ByteBuffer actual, ByteBuffer expected) {
    int at = cut ? -1 : actual.mismatch(expected);
    if (at >= 0) {
      fault(Tally.CORRUPT, what + " differs at byte " + at + " of " + expected.limit());
    }
  }

  private void fault(Tally kind, String what) {
    faults.accept(kind, this + ": " + what);
  }

  private static ByteBuffer noise() {
    byte[] bytes = new byte[NOISE_OFFSETS + SLOT_BYTES];
    new SplittableRandom(6868).nextBytes(bytes);
    return ByteBuffer.wrap(bytes);
  }
}
