package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.device.Outcome;
import io.mpxyd.daemon.device.Registration;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What one client has on the device. Its regions are in a protection domain of their own, which
 * only its connections with authenticated daemons share.
 */
final class Tenant {
  final Set<VerbsLane> lanes = new LinkedHashSet<>();

  private final VerbsFabric fabric;
  private final Object owner;
  private final Map<Memory, Pinned> regions = new LinkedHashMap<>();

  /** What to run for each closed region that is still being pinned. */
  private final Map<Pinned, Runnable> releasing = new LinkedHashMap<>();

  private @Nullable Domain domain;
  private int pinning;
  private long stagedBytes;

  /** Those that have a buffer. */
  final Set<Staging> stagings = new LinkedHashSet<>();

  /** Whether a lane waits for another's staging to fall empty. */
  boolean stagingAwaited;

  Tenant(VerbsFabric fabric, Object owner) {
    this.fabric = fabric;
    this.owner = owner;
  }

  Domain domain() throws DeviceException {
    if (domain == null) {
      domain = fabric.device.createDomain();
    }
    return domain;
  }

  /**
   * A registration that covers any one segment from that offset. If there is none yet, the lane is
   * served and woken when there is.
   */
  @Nullable Registration find(Memory memory, long offset, VerbsLane lane) {
    Pinned region = regions.get(memory);
    if (region == null) {
      region = new Pinned(memory);
      regions.put(memory, region);
    }
    return region.find((int) (offset / fabric.sizes.windowBytes()), lane);
  }

  /** Unpins a region that no lane uses. Once done runs, it may be unmapped. */
  void release(Memory memory, Runnable done) {
    Pinned region = regions.remove(memory);
    if (region == null) {
      done.run();
    } else {
      region.release(done);
    }
  }

  /** The device is about to close, and will tell of no more registrations. */
  void abandon() {
    releasing.values().forEach(Runnable::run);
    releasing.clear();
  }

  boolean mayStage(long bytes) {
    return stagedBytes + bytes <= 2 * fabric.settings.stagingBytes();
  }

  void stage(long bytes) {
    stagedBytes += bytes;
  }

  void closeIfUnused() {
    if (lanes.isEmpty() && regions.isEmpty() && pinning == 0) {
      if (domain != null) {
        domain.close();
        domain = null;
      }
      fabric.forget(owner, this);
    }
  }

  /** A region, which is registered a window at a time, each when it is first needed. */
  private final class Pinned {
    private final Memory memory;
    private final @Nullable Registration[] windows;
    private final Map<Integer, Set<VerbsLane>> awaited = new HashMap<>();

    Pinned(Memory memory) {
      this.memory = memory;
      windows = new Registration[(int) (memory.size() / fabric.sizes.windowBytes()) + 1];
    }

    @Nullable Registration find(int window, VerbsLane lane) {
      if (windows[window] == null) {
        if (!awaited.containsKey(window)) {
          pin(window);
        }
        awaited.computeIfAbsent(window, unused -> new LinkedHashSet<>()).add(lane);
      }
      return windows[window];
    }

    void release(Runnable done) {
      releasing.put(this, done);
      if (awaited.isEmpty()) {
        releasing.remove(this);
        for (Registration window : windows) {
          if (window != null) {
            window.closeLater(() -> {});
          }
        }
        done.run();
        closeIfUnused();
      }
    }

    /** Windows overlap, so that no segment needs two. */
    private void pin(int window) {
      long step = fabric.sizes.windowBytes();
      long overlap = Math.min(step, LinkFrames.MAX_SEGMENT_BYTES);
      long length = Math.min(step + overlap, memory.size() - window * step);
      Outcome<Registration> outcome =
          new Outcome<>(
              registration -> {
                windows[window] = registration;
                endWait(
                    window,
                    lane -> {
                      lane.watch.start();
                      lane.wake();
                    });
              },
              cause -> {
                String text = "a region is not usable on the RDMA device: " + cause.getMessage();
                endWait(window, lane -> lane.onFailure(new Breakage(Cause.NO_RESOURCES, text)));
              });
      pinning++;
      Objects.requireNonNull(domain)
          .registerLater(
              memory, window * step, length, Domain.LOCAL_WRITE | Domain.REMOTE_READ, outcome);
    }

    private void endWait(int window, Consumer<VerbsLane> tell) {
      Set<VerbsLane> waiters = Objects.requireNonNull(awaited.remove(window));
      pinning--;
      Runnable onReleased = releasing.get(this);
      if (onReleased != null) {
        release(onReleased);
      } else {
        waiters.stream().filter(lane -> !lane.isReleased()).forEach(tell);
      }
    }
  }
}
