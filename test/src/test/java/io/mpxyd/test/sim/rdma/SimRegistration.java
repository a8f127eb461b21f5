package io.mpxyd.test.sim.rdma;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.device.Registration;
import io.mpxyd.test.sim.core.Dice;
import io.mpxyd.test.sim.core.Violation;

final class SimRegistration implements Registration {
  private final SimDomain domain;
  private final Memory memory;
  private final long start;
  private final long length;
  private final int rights;
  private final long base;
  private final int key;
  private boolean closing;

  SimRegistration(SimDomain domain, Memory memory, long start, long length, int rights) {
    this.domain = domain;
    this.memory = memory;
    this.start = start;
    this.length = length;
    this.rights = rights;
    Dice dice = domain.device.network.dice;
    base = (long) dice.between(1, 1 << 16) << 24;
    int candidate;
    do {
      candidate = (int) dice.word();
    } while (candidate == 0 || domain.byKey.putIfAbsent(candidate, this) != null);
    key = candidate;
    domain.users++;
    domain.device.lockedBytes += length;
  }

  @Override
  public Memory memory() {
    return memory;
  }

  @Override
  public long address(long offset) {
    return base + offset;
  }

  /** Unlike the remote one, as some devices have it. */
  @Override
  public int localKey() {
    return ~key;
  }

  @Override
  public int remoteKey() {
    return key;
  }

  @Override
  public void close() {
    beginToClose();
    unpin();
  }

  @Override
  public void closeLater(Runnable done) {
    beginToClose();
    domain.elsewhere(
        () -> {
          unpin();
          domain.device.tell(done);
        });
  }

  long offsetOf(long address) {
    return address - base;
  }

  boolean allows(SimDomain user, long offset, int bytes, int wanted) {
    return user.byKey.get(key) == this
        && (rights & wanted) == wanted
        && offset >= start
        && offset - start <= length - bytes;
  }

  private void beginToClose() {
    Violation.unless(!closing, domain.device, "a registration was closed twice");
    closing = true;
    domain.users--;
  }

  private void unpin() {
    domain.byKey.remove(key);
    domain.device.lockedBytes -= length;
    domain.device.release(this);
  }
}
