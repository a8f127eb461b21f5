package io.mpxyd.test.sim;

import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.daemon.config.VerbsSettings;
import io.mpxyd.daemon.fabric.tcp.LinkSizes;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.test.sim.core.Clock;
import io.mpxyd.test.sim.core.Dice;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.IntSupplier;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The sizes and speeds of one run. A scripted test overwrites those that it cares about. */
final class Plan {
  static final int FABRIC_TIMEOUT_MS = 10_000;

  /** A deadline that no run reaches. */
  static final int AMPLE_MS = 3_600_000;

  /** The model's own deadlines assume the default. */
  int fabricTimeoutMs = FABRIC_TIMEOUT_MS;

  boolean severalRails;

  /** Whether programs register memory, and so copy it to and from staging. */
  boolean stages;

  boolean bulk;

  /** Whether some programs wait on a notifier. */
  boolean notifiers;

  /** Whether the next program has its rings watched, and never rings the doorbell. */
  BooleanSupplier watched = () -> false;

  /** Whether some daemons ask for encryption. No fault can then pick out a frame of their links. */
  boolean encryption;

  /** Of the program with that number. */
  IntUnaryOperator users = program -> 1000;

  /** Whether daemons have RDMA devices. */
  boolean verbs;

  /** Of the port of the daemon with that number: whether it needs a global route header. */
  IntPredicate requiresHeader = daemon -> false;

  /** For how long after that daemon's start it is down. */
  IntToLongFunction portDownNanos = daemon -> 0;

  /** As verbs numbers them: that of the port, and what the switch passes. */
  IntSupplier portMtu;

  IntSupplier cableMtu = () -> 5;

  VerbsSettings verbsSettings =
      new VerbsSettings(0, false, List.of(), 8, 256, 40, 1 << 20, 1 << 20, 0, 0, 0);

  private static final int AMPLE_TRANSMISSIONS = 16;

  /** The longest message. */
  int messageBytes;

  /** Each side of a connection posts from leastRequests to mostRequests. */
  int leastRequests;

  int mostRequests;
  int regionBytes = 2 << 20;
  int socketBytes;

  /** Whether a socket always reports a high rate, and not one at random. */
  boolean steadyLinks;

  long latencyNanos;
  long thinkNanos;

  /** Requests are drawn from these, so one that is named twice is twice as common. */
  int[] opcodes = {
    Opcode.WRITE,
    Opcode.WRITE,
    Opcode.WRITE_WITH_IMM,
    Opcode.SEND,
    Opcode.SEND,
    Opcode.SEND_WITH_IMM,
    Opcode.READ,
    Opcode.READ,
    Opcode.READ,
    Opcode.COMPARE_AND_SWAP,
    Opcode.FETCH_AND_ADD
  };

  int[] sendDepths = {1, 2, 4, 16, 16};
  int[] receiveDepths = {1, 2, 4, 16};

  /** One endpoint in so many uses its program's shared receive queue. */
  int sharingOdds = 3;

  /** Of the daemon with that number, at each of its starts. */
  IntFunction<ProxySettings> settings;

  Supplier<LinkSizes> linkSizes;

  /** Of a REQ or a REP. With few, a pause or a loss can use them up. */
  private final int transmissions;

  /** Whether most requests have the same length, and need one segment. */
  boolean inRuns;

  /** How many requests a daemon may hold beyond the few that each endpoint has. */
  long requestBudget;

  Plan(Dice dice) {
    requestBudget = dice.of(0, 20, 1 << 20, 1 << 20);
    portMtu = () -> dice.between(2, 5);
    messageBytes = dice.of(16, 200, 600, 1200, 2500);
    mostRequests = dice.of(3, 12, 25, 50);
    socketBytes = dice.of(300, 700, 4000, 1 << 16);
    latencyNanos = dice.upTo(100) * Clock.MICROSECOND;
    thinkNanos = dice.upTo(100) * Clock.MICROSECOND;
    transmissions = dice.oneIn(6) ? dice.between(1, 3) : AMPLE_TRANSMISSIONS;
    settings =
        daemon ->
            new ProxySettings(
                dice.of(2, 2, 4, 8, 32, 4096),
                dice.of(2, 2, 4, 8, 32, 4096),
                1 + messageBytes / (inRuns ? 1 : dice.of(1, 1, 2, 3, 7, 20)),
                dice.between(20, 100),
                dice.between(20, 100),
                transmissions,
                false);
    linkSizes =
        () -> new LinkSizes(dice.of(1024, 8192), dice.of(64, 500, 8192), dice.of(2, 8, 40, 300));
    if (dice.oneIn(5)) {
      favourRuns(dice);
    }
  }

  /** Devices, of which some are late, or on a network that is not as their ports say. */
  void useVerbs(Dice dice) {
    verbs = true;
    requiresHeader = daemon -> dice.oneIn(3);
    portDownNanos = daemon -> dice.oneIn(8) ? dice.upTo(5 * Clock.MILLISECOND) : 0;
    cableMtu = () -> dice.of(2, 3, 5, 5, 5, 5);
  }

  /** Messages that take several pieces of staging each, and together can use all of it. */
  void useBulk(Dice dice) {
    bulk = true;
    stages = true;
    inRuns = false;
    messageBytes = dice.of(100_000, 300_000);
    regionBytes = 48 << 20;
    mostRequests = 25;
    sendDepths = new int[] {4, 16, 16};
    receiveDepths = new int[] {1, 4};
    socketBytes = 1 << 16;
    linkSizes = () -> new LinkSizes(8192, 1 << 18, 300);
  }

  /** Long streams of small SENDs or READs, with something else now and then. */
  private void favourRuns(Dice dice) {
    messageBytes = 16;
    mostRequests = dice.of(25, 50, 100);
    // No further draw, so that the seeds which tests name keep their course.
    int favoured = thinkNanos / Clock.MICROSECOND % 3 == 0 ? Opcode.READ : Opcode.SEND;
    opcodes =
        IntStream.concat(IntStream.of(opcodes), IntStream.generate(() -> favoured).limit(60))
            .toArray();
    receiveDepths = new int[] {4, 16, 16};
    sendDepths = new int[] {4, 16, 16};
    inRuns = true;
  }

  boolean hasFewRetries() {
    return transmissions < AMPLE_TRANSMISSIONS;
  }
}
