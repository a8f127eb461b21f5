package io.mpxyd.test.sim;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.daemon.client.ClientSocket;
import io.mpxyd.daemon.config.Allowance;
import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.config.Quotas;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixEvict;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.test.sim.core.Clock;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Changes limits and evicts programs, on command or at random moments of a run. */
final class Administrator {
  private final World world;
  private boolean active;

  Administrator(World world) {
    this.world = world;
  }

  static void limit(Host host, long perClient, long perUser) {
    host.poke(() -> host.engine().setQuotas(quotas(perClient, perUser)));
  }

  /** With that bandwidth, and any number of watched rings. */
  static Quotas quotas(long perClient, long perUser) {
    Map<Quota, Allowance> all = new HashMap<>(Quotas.DEFAULTS.allowances());
    all.put(Quota.BANDWIDTH, new Allowance(perClient, perUser));
    all.put(Quota.WATCHED_RINGS, new Allowance(Allowance.NONE, Allowance.NONE));
    return new Quotas(all);
  }

  static void drain(Host host, boolean begins) {
    host.poke(() -> new Session(Mix.message(MixOp.DRAIN, begins ? 1 : 0)).run(host));
  }

  void start() {
    active = true;
    world.chaos.allowTime();
    world.hosts.forEach(this::limitAtRandom);
    for (int left = world.dice.between(0, 4); left > 0; left--) {
      world.clock.after(world.dice.upTo(world.dice.of(2, 50, 500) * Clock.MILLISECOND), this::act);
    }
  }

  /** Lifts the limits, so that work is again as quick as the run's deadlines expect. */
  void stop() {
    if (active) {
      active = false;
      world.hosts.forEach(host -> limit(host, Allowance.NONE, Allowance.NONE));
    }
  }

  private void act() {
    if (active && world.dice.oneIn(3)) {
      evict(world.dice.of(world.programs));
    } else if (active) {
      limitAtRandom(world.dice.of(world.hosts));
    }
  }

  private void limitAtRandom(Host host) {
    long rate = Math.max(2048, (long) world.plan.messageBytes * world.dice.of(50, 300, 5000));
    world.note(host, "is limited to", rate);
    limit(
        host,
        world.dice.oneIn(4) ? Allowance.NONE : rate,
        world.dice.oneIn(3) ? Allowance.NONE : rate * world.dice.of(1, 2));
  }

  private void evict(Program program) {
    program.host.poke(
        () -> {
          if (active && program.isReady()) {
            world.note(program, "is", "evicted");
            world.coverage.count(Sight.EVICTION);
            program.evicted = true;
            program.lostDaemon = true;
            ByteBuffer request = Mix.message(MixOp.EVICT, MixEvict.PROCESS);
            MixEvict.SUBJECT.put(request, program.socket.credentials().pid());
            new Session(request).run(program.host);
          }
        });
  }

  /** One request on the admin socket, which must succeed, and a hang-up. */
  private static final class Session implements ClientSocket {
    private final ByteBuffer request;
    private ClientSocket.@Nullable Events events;
    private int status = -1;

    Session(ByteBuffer request) {
      this.request = Mix.framed(request);
    }

    void run(Host host) {
      host.engine().clients().admit(this);
      Objects.requireNonNull(events).onReadable();
      events.onReadable();
      Violation.unless(status == MixStatus.SUCCESS, host, "it did not obey its administrator");
    }

    @Override
    public UnixSockets.Credentials credentials() {
      return new UnixSockets.Credentials(1, 0, 0);
    }

    @Override
    public boolean isAdminSocket() {
      return true;
    }

    @Override
    public void setEvents(ClientSocket.Events session) {
      events = session;
    }

    @Override
    public void watch(boolean readable, boolean writable) {}

    @Override
    public int read(ByteBuffer target) {
      int bytes = request.remaining();
      target.put(request);
      return bytes == 0 ? -1 : bytes;
    }

    @Override
    public int write(ByteBuffer source, boolean withDoorbell) {
      status = MixHdr.STATUS.get(source, Mix.LENGTH_BYTES);
      return source.position(source.limit()).limit();
    }

    @Override
    public int descriptors() {
      return 0;
    }

    @Override
    public void map(long size, ClientSocket.Mapping outcome) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Memory allocate(int size) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void unmap(Memory memory) {}

    @Override
    public void openDoorbell() {}

    @Override
    public void wake(long address) {}

    @Override
    public void close() {}
  }
}
