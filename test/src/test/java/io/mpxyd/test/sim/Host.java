package io.mpxyd.test.sim;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.config.Allowance;
import io.mpxyd.daemon.config.FabricSettings;
import io.mpxyd.daemon.config.PeerPolicy;
import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.daemon.config.Resource;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.DeviceLimits;
import io.mpxyd.daemon.engine.Engine;
import io.mpxyd.daemon.fabric.tcp.LinkSizes;
import io.mpxyd.daemon.fabric.tcp.TcpFabric;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.stat.Snapshot;
import io.mpxyd.test.sim.core.Clock;
import io.mpxyd.test.sim.core.Dice;
import io.mpxyd.test.sim.core.Violation;
import io.mpxyd.test.sim.rdma.SimDevice;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** A machine: it runs a production engine in the daemon's own rhythm, and restarts it. */
final class Host {
  /** Something that the engine's poller would report. */
  interface Source {
    void dispatch();
  }

  private static final SecretKey KEY = new SecretKeySpec(new byte[32], "HmacSHA256");
  private static final List<Counter> NEVER =
      List.of(Counter.INTERNAL_ERRORS, Counter.PEER_PROTOCOL_ERRORS, Counter.CLIENTS_DROPPED);

  /** The statistics walk all of the engine's state, and must cope with any. */
  private static final int SNAPSHOT_ODDS = 1000;

  final InetSocketAddress address;
  final InetSocketAddress alias;
  final List<InetSocketAddress> rails;
  final Set<SimStream> streams = new LinkedHashSet<>();
  final Set<SimSocket> sockets = new LinkedHashSet<>();

  /** Every region that a client has passed to this host, mapped or not. */
  final Map<Memory, SimRegion> regions = new IdentityHashMap<>();

  /** How many of this engine's clients have broken a rule on purpose. */
  int clientsToDrop;

  private final World world;
  private final int number;
  private final Consumer<Host> onRestart;
  private final Set<Source> ready = new LinkedHashSet<>();
  private final Consumer<Snapshot> reader;
  private @Nullable Engine engine;
  private @Nullable SimDevice device;
  private @Nullable SimCrew crew;
  private long startedAt;
  private long alarmAt;
  private int patienceTurns;
  private int idleTurns;
  private boolean worked;
  private boolean asleep;
  private boolean stopping;

  Host(World world, Consumer<Host> onRestart) {
    this.world = world;
    this.onRestart = onRestart;
    number = world.hosts.size();
    address = addressIn(0);
    alias = addressIn(1);
    rails =
        world.plan.severalRails && !world.dice.oneIn(4)
            ? List.of(address, addressIn(2))
            : List.of(address);
    reader = snapshot -> world.coverage.count(Sight.SNAPSHOT);
    world.hosts.add(this);
    start();
  }

  Engine engine() {
    return Objects.requireNonNull(engine);
  }

  boolean isServing() {
    return engine != null && !stopping;
  }

  boolean isQuiet() {
    return isServing() && asleep;
  }

  long count(Counter counter) {
    return engine().counters().get(counter);
  }

  void attach(SimSocket socket) {
    sockets.add(socket);
    engine().clients().admit(socket);
  }

  void accept(SimStream stream, Host from) {
    if (isServing()) {
      streams.add(stream);
      poke(() -> engine().fabrics().tcp().onAccepted(stream, from.address.getAddress()));
    } else {
      stream.resetOther();
    }
  }

  void poke(Source source) {
    if (engine != null) {
      ready.add(source);
      wake();
    }
  }

  boolean isClients(Memory memory) {
    return regions.containsKey(memory);
  }

  /** A read or a write has stopped short of the end of that memory. */
  void onShortOf(Memory memory) {
    SimRegion region = regions.get(memory);
    if (region != null) {
      region.owner.onMidTransfer(region);
    }
  }

  /** The bytes that a system call of the daemon's is about to use. */
  ByteBuffer touch(Memory memory) {
    SimRegion region = regions.get(memory);
    Violation.unless(region == null || !region.isUnmapped(), this, "it used unmapped memory");
    return memory.window(0);
  }

  /** Ends the engine for good, which must leave nothing behind. */
  void shutDown() {
    Timers timers = engine().timers();
    closeEngine();
    Violation.unless(timers.nextDeadline() == Long.MAX_VALUE, this, "a timer outlives the engine");
  }

  /** Leaves the engine to the garbage collector, and all else as it is. The run cannot go on. */
  void forgetEngine() {
    engine = null;
    streams.forEach(stream -> stream.setEvents(null));
    sockets.forEach(socket -> socket.setEvents(null));
  }

  @Override
  public String toString() {
    return "daemon " + number;
  }

  private InetSocketAddress addressIn(int network) {
    return new InetSocketAddress(
        "10.%d.%d.%d".formatted(network, number / 250, number % 250 + 1),
        Limits.DEFAULT_DAEMON_PORT);
  }

  private void start() {
    ProxySettings settings = world.plan.settings.apply(number);
    LinkSizes sizes = world.plan.linkSizes.get();
    world.note(this, "starts with", List.of(settings, sizes));
    FabricSettings fabric = fabric(world.plan.encryption && !world.dice.oneIn(3));
    engine =
        new Engine(
            settings, fabric, sizes, world.dice.split(), peer -> world.network.dial(this, peer));
    engine.accounts().setQuotas(Administrator.quotas(Allowance.NONE, Allowance.NONE));
    engine.accounts().setCapacity(Resource.REQUESTS, world.plan.requestBudget);
    // By the seed, so that every kind of simulation has them.
    if (world.seed % 7 == 3 || world.seed % 7 == 6) {
      crew = new SimCrew(world, this, engine.movers());
    }
    if (world.plan.verbs) {
      awaitPort(world.plan.portDownNanos.applyAsLong(number));
    }
    startedAt = world.clock.now();
    alarmAt = Long.MAX_VALUE;
    patienceTurns = world.dice.of(0, 0, 1, 3);
    stopping = false;
    clientsToDrop = 0;
    asleep = true;
  }

  private FabricSettings fabric(boolean encrypts) {
    int timeoutMs = world.plan.fabricTimeoutMs;
    return new FabricSettings(
        rails, List.of(alias), List.of(KEY), encrypts, PeerPolicy.DEFAULT, timeoutMs);
  }

  private void awaitPort(long nanos) {
    if (nanos == 0) {
      openDevice();
      return;
    }
    Engine waiting = engine();
    waiting.fabrics().expectVerbs();
    world.clock.after(
        nanos,
        () -> {
          if (engine == waiting) {
            poke(this::openDevice);
          }
        });
  }

  /** Its limits are tiny, so that every queue fills and every size is cut. */
  private void openDevice() {
    Dice dice = world.dice;
    int depth = dice.of(4, 8, 64);
    DeviceLimits limits =
        new DeviceLimits(
            1000,
            depth,
            4,
            1000,
            dice.of(0, 100, 512),
            dice.of(1, 16),
            dice.of(1, 16),
            dice.of(300, 8 << 20),
            dice.of(1 << 16, 1 << 30));
    Plan plan = world.plan;
    device =
        world
            .network
            .rdma()
            .open(number + 1, limits, plan.portMtu.getAsInt(), plan.requiresHeader.test(number));
    device.cableMtu = plan.cableMtu.getAsInt();
    device.engine = callback -> poke(callback::run);
    device.onTouch = this::touch;
    device.onPin =
        memory ->
            Violation.unless(
                !isClients(memory) || !regions.get(memory).unmappedByDaemon,
                this,
                "it pinned unmapped memory");
    try {
      engine().fabrics().useVerbs(device, world.plan.verbsSettings);
    } catch (DeviceException refusal) {
      throw new AssertionError(refusal);
    }
  }

  SimDevice device() {
    return Objects.requireNonNull(device);
  }

  private void wake() {
    if (asleep) {
      asleep = false;
      soon(this::takeInput);
    }
  }

  /** Clients and the network move between the two halves of a turn, as well as between turns. */
  private void soon(Runnable half) {
    long nanos = world.dice.upTo(8 * Clock.MICROSECOND);
    if (world.chaos.strikes(Fault.DAEMON_PAUSED, this)) {
      nanos = world.chaos.shortPause();
    } else if (world.chaos.strikes(Fault.DAEMON_PAUSED_TOO_LONG, this)) {
      troubleAll();
      nanos = world.chaos.longPause();
    }
    world.clock.after(nanos, half);
  }

  private void transmit() {
    tellTime();
    if (idleTurns >= patienceTurns) {
      engine().expectSleep();
    }
    worked = engine().transmit();
    boolean maySleep = idleTurns >= patienceTurns && !worked && engine().prepareToSleep();
    if (maySleep && ready.isEmpty()) {
      asleep = true;
      setAlarm();
    } else {
      soon(this::takeInput);
    }
  }

  private void takeInput() {
    tellTime();
    if (!ready.isEmpty()) {
      List<Source> sources = List.copyOf(ready);
      ready.clear();
      sources.forEach(Source::dispatch);
      worked = true;
    }
    if (world.plan.encryption && world.chaos.strikes(Fault.ENCRYPTION_SWITCHED, this)) {
      world.hosts.forEach(host -> world.network.markDisturbed(this, host));
      TcpFabric tcp = engine().fabrics().tcp();
      tcp.reconfigure(fabric(!tcp.settings().encrypts()));
    }
    if (world.dice.oneIn(SNAPSHOT_ODDS)) {
      engine().snapshots().request(reader);
    }
    worked |= engine().settle();
    idleTurns = worked ? 0 : idleTurns + 1;
    requireNoErrors();
    if (engine().hasStopped()) {
      closeEngine();
      restartLater();
    } else if (world.chaos.strikes(Fault.DAEMON_KILLED, this)) {
      kill();
    } else {
      if (!stopping && world.chaos.strikes(Fault.DAEMON_STOPPED, this)) {
        stopping = true;
        troubleAll();
        sockets.forEach(SimSocket::onDaemonLeaving);
        engine().beginStop();
      }
      soon(this::transmit);
    }
  }

  private void tellTime() {
    engine().timers().advanceTo(world.clock.now() - startedAt);
  }

  /** Only a timer that is really due ends a sleep, so no stray turn hides a lost wake-up. */
  private void setAlarm() {
    long deadline = engine().timers().nextDeadline();
    long at = deadline == Long.MAX_VALUE ? deadline : startedAt + deadline;
    if (at <= world.clock.now()) {
      wake();
    } else if (at < alarmAt) {
      alarmAt = at;
      world.clock.after(at - world.clock.now(), () -> onAlarm(at));
    }
  }

  private void onAlarm(long at) {
    if (at == alarmAt) {
      alarmAt = Long.MAX_VALUE;
      if (engine != null && asleep) {
        setAlarm();
      }
    }
  }

  private void requireNoErrors() {
    for (Counter counter : NEVER) {
      if (count(counter) > (counter == Counter.CLIENTS_DROPPED ? clientsToDrop : 0)) {
        throw new Violation(this, counter + ": " + engine().errors().entries());
      }
    }
  }

  private void closeEngine() {
    engine().snapshots().cancel(reader);
    engine().close();
    Violation.unless(crew == null || crew.dismiss(), this, "a mover's job outlives the engine");
    requireNoErrors();
    Violation.unless(sockets.isEmpty(), this, "a client's socket outlives the engine");
    Violation.unless(streams.isEmpty() || stopping, this, "a stream outlives the engine");
    List.copyOf(streams).forEach(SimStream::close);
    dropEngine();
  }

  /** The process is killed, or the whole machine loses its power. */
  private void kill() {
    boolean peersHear = world.dice.oneIn(2);
    troubleAll();
    dropEngine();
    for (SimStream stream : List.copyOf(streams)) {
      if (!peersHear) {
        stream.silence();
      }
      stream.close();
    }
    List.copyOf(sockets).forEach(SimSocket::onDaemonKilled);
    regions.values().forEach(SimRegion::unmap);
    restartLater();
  }

  private void dropEngine() {
    world.coverage.add(Sight.REWIND, count(Counter.REWINDS));
    world.coverage.add(Sight.COMPLETION_STALL, count(Counter.COMPLETION_STALLS));
    world.coverage.add(Sight.BANDWIDTH_STALL, count(Counter.BANDWIDTH_STALLS));
    engine = null;
    if (crew != null) {
      crew.dismiss();
    }
    if (device != null) {
      device.close();
    }
    ready.clear();
  }

  private void troubleAll() {
    world.hosts.forEach(host -> world.network.markTroubled(this, host));
  }

  private void restartLater() {
    world.clock.after(
        world.dice.upTo(2_000_000) * Clock.MICROSECOND,
        () -> {
          start();
          onRestart.accept(this);
        });
  }
}
