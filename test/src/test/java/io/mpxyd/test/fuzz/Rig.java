package io.mpxyd.test.fuzz;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.ReadyMap;
import io.mpxyd.daemon.config.FabricSettings;
import io.mpxyd.daemon.config.PeerPolicy;
import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.daemon.engine.Engine;
import io.mpxyd.daemon.fabric.tcp.Dialler;
import io.mpxyd.daemon.fabric.tcp.LinkSizes;
import io.mpxyd.daemon.fabric.tcp.Stream;
import io.mpxyd.daemon.memory.Descriptor;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixOp;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Function;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;

/**
 * Two production engines without a system beneath them, and two bystanders on the first. Closing it
 * checks that the bystanders still work, that no engine had an internal error, and that nothing is
 * left behind.
 */
final class Rig implements AutoCloseable {
  static final int REGION_BYTES = ReadyMap.BYTES + (16 << 10);
  static final int STAGING_BYTES = 8 << 20;
  static final InetSocketAddress NEAR = new InetSocketAddress(InetAddress.getLoopbackAddress(), 1);
  static final InetSocketAddress FAR = new InetSocketAddress(InetAddress.getLoopbackAddress(), 2);

  private static final int MAX_TURNS = 10_000;
  private static final ByteBuffer ZEROS = ByteBuffer.allocate(STAGING_BYTES);
  private static final SecretKey KEY = new SecretKeySpec(new byte[32], "HmacSHA256");

  /** Native memory is freed only by the collector, so runs share it. */
  private static final List<Memory> POOL = new ArrayList<>();

  private final List<Pipe> pipes = new ArrayList<>();
  private final ArrayDeque<Runnable> tasks = new ArrayDeque<>();
  private final Set<Memory> mapped = new HashSet<>();
  private final Set<Object> descriptors = new HashSet<>();
  private final List<Memory> unmapped = new ArrayList<>();
  private final List<Program> programs = new ArrayList<>();
  final Engine near;
  final Engine far;

  /** Is given each write between the daemons, and returns what arrives in its place. */
  Function<ByteBuffer, List<ByteBuffer>> meddler = List::of;

  private final List<Engine> engines;
  private final Program sender;
  private final Program receiver;
  private long now;

  /** Otherwise only the near daemon can dial, so that a test can play the far one. */
  boolean bothDial;

  /** With a link in clear, on which a test can speak for the peer. */
  Rig() {
    this(false);
  }

  Rig(boolean encrypts) {
    near = engine(NEAR, encrypts);
    far = engine(FAR, encrypts);
    engines = List.of(near, far);
    sender = program(near);
    receiver = program(near);
    connect(sender, receiver, null);
    receiver.socket.send(Mix.message(MixOp.LISTEN_FREE, receiver.port));
    sender.socket.send(Mix.message(MixOp.LISTEN_FREE, sender.port));
  }

  static void require(boolean holds, String fault) {
    if (!holds) {
      throw new AssertionError(fault);
    }
  }

  Program program(Engine engine) {
    return program(engine, true);
  }

  Program program(Engine engine, boolean usesRings) {
    StubSocket socket = new StubSocket(this);
    engine.clients().admit(socket);
    programs.add(new Program(socket, programs.size() + 1, usesRings));
    return programs.get(programs.size() - 1);
  }

  /** Another endpoint of that program's session, whose requests and grant all use that region. */
  Program inNewZone(Program first, int region) {
    programs.add(new Program(first, programs.size() + 1, region));
    return programs.get(programs.size() - 1);
  }

  /** The daemon is null for the requester's own. */
  void connect(Program from, Program to, InetSocketAddress daemon) {
    from.socket.send(from.connect(daemon, to.port));
    settle();
    to.socket.send(to.request(MixOp.CM_ACCEPT));
    settle();
    require(MixCm.QP_ID.get(to.socket.latest(MixOp.CM_RTU)) != 0, "the rig cannot connect");
  }

  /** The near daemon's end of the first link, at which the test now plays the far daemon. */
  Pipe takeOverLink() {
    pipes.get(0).takeOver();
    return pipes.get(0);
  }

  /** A stream that the near daemon has just accepted. */
  Pipe stranger() {
    Pipe pipe = new Pipe(this);
    pipes.add(pipe);
    near.fabrics().tcp().onAccepted(pipe, FAR.getAddress());
    return pipe;
  }

  void later(Runnable task) {
    tasks.add(task);
  }

  Memory map(int size) {
    Memory memory =
        POOL.stream()
            .filter(each -> each.size() == size && !mapped.contains(each))
            .filter(each -> !unmapped.contains(each))
            .findFirst()
            .orElseGet(() -> Memory.allocate(size));
    if (!POOL.contains(memory)) {
      POOL.add(memory);
    }
    memory.zero(0, size);
    mapped.add(memory);
    return memory;
  }

  boolean isMapped(Memory memory) {
    return mapped.contains(memory);
  }

  Descriptor keepDescriptor() {
    Object kept = new Object();
    descriptors.add(kept);
    return () -> require(descriptors.remove(kept), "a descriptor was closed twice");
  }

  void unmap(Memory memory) {
    require(mapped.remove(memory), "a region was unmapped twice");
    memory.zero(0, (int) memory.size());
    unmapped.add(memory);
  }

  /** Returns whether anything happened. */
  boolean turn() {
    boolean worked = !tasks.isEmpty();
    for (Engine engine : engines) {
      worked |= engine.transmit();
    }
    while (!tasks.isEmpty()) {
      tasks.remove().run();
    }
    for (int i = 0; i < pipes.size(); i++) {
      worked |= pipes.get(i).dispatch();
    }
    for (Engine engine : engines) {
      worked |= engine.settle();
    }
    return worked;
  }

  void settle() {
    for (int turns = 0; turn() || !near.prepareToSleep() || !far.prepareToSleep(); turns++) {
      require(turns < MAX_TURNS, "a daemon never rests");
    }
  }

  void pass(long milliseconds) {
    now += milliseconds * 1_000_000;
    engines.forEach(engine -> engine.timers().advanceTo(now));
    settle();
  }

  @Override
  public void close() {
    settle();
    requireBystandersWork();
    programs.forEach(program -> program.socket.hangUp());
    settle();
    for (Engine engine : engines) {
      engine.close();
      engine.settle();
      if (engine.counters().get(Counter.INTERNAL_ERRORS) != 0) {
        throw new AssertionError(engine.errors().entries());
      }
      require(engine.proxy().requestsHeld() == 0, "requests outlive their clients");
    }
    require(descriptors.isEmpty(), "a descriptor outlives its client");
    require(mapped.isEmpty(), "a region outlives its client");
    for (Memory memory : unmapped) {
      require(isZero(memory.slice(0, (int) memory.size())), "unmapped memory was written");
    }
  }

  private static boolean isZero(ByteBuffer bytes) {
    return bytes.equals(ZEROS.slice(0, bytes.limit()));
  }

  private void requireBystandersWork() {
    require(isZero(receiver.data()), "a bystander's memory was written");
    sender.data().putLong(0, 6868);
    receiver.postReceive(Input.plain());
    sender.post(Opcode.SEND, 0, Input.plain());
    settle();
    require(receiver.data().getLong(0) == 6868, "a bystander's message was lost");
  }

  private Engine engine(InetSocketAddress address, boolean encrypts) {
    return new Engine(
        new ProxySettings(8, 8, 4096, 4000, 2000, 3, false),
        new FabricSettings(
            List.of(address), List.of(), List.of(KEY), encrypts, PeerPolicy.DEFAULT, 60_000),
        new LinkSizes(2048, 8192, 256),
        new SplittableRandom(address.getPort()),
        this::dial);
  }

  private Stream dial(Dialler.Path path) throws IOException {
    boolean back = bothDial && path.to().equals(NEAR);
    if (!back && !path.to().equals(FAR)) {
      throw new IOException("Connection refused");
    }
    Pipe dialler = new Pipe(this);
    Pipe accepted = dialler.otherEnd();
    pipes.addAll(List.of(dialler, accepted));
    later(() -> (back ? near : far).fabrics().tcp().onAccepted(accepted, NEAR.getAddress()));
    return dialler;
  }
}
