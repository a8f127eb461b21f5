package io.mpxyd.daemon.engine.ibverbs;

import com.kenai.jffi.MemoryIO;
import io.mpxyd.channel.Errno;
import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Outcome;
import io.mpxyd.daemon.device.Registration;
import java.security.SecureRandom;

final class IbRegistration implements Registration {
  private static final int LOCAL_KEY_AT = 36;
  private static final int REMOTE_KEY_AT = 40;

  /** Peers see memory at a random address, which hides the real one and is hard to guess. */
  private static final SecureRandom BASES = new SecureRandom();

  /** The two addresses must agree within a page, and none is larger than this. */
  private static final long PAGE_MASK = (64 << 10) - 1;

  private final IbDomain domain;
  private final Memory memory;
  private final long base;
  private final Resources.Resource resource;
  private final int localKey;
  private final int remoteKey;

  /** The rights are numbered as verbs numbers them. */
  IbRegistration(IbDomain domain, Memory memory, long offset, long length, int rights)
      throws DeviceException {
    String action = "register " + length + " bytes";
    if (!memory.holds(offset, length)) {
      throw Refusals.of(action, Errno.EINVAL);
    }
    this.domain = domain;
    this.memory = memory;
    base = (BASES.nextLong(1L << 32, 1L << 47) & ~PAGE_MASK) + (memory.address() & PAGE_MASK);
    long pointer =
        domain.device.verbs.ibv_reg_mr_iova(
            domain.pointer(), memory.address() + offset, length, base + offset, rights);
    resource = domain.device.resources.adopt(Resources.Kind.REGISTRATION, pointer, action);
    localKey = MemoryIO.getInstance().getInt(pointer + LOCAL_KEY_AT);
    remoteKey = MemoryIO.getInstance().getInt(pointer + REMOTE_KEY_AT);
  }

  @Override
  public Memory memory() {
    return memory;
  }

  @Override
  public long address(long offset) {
    return base + offset;
  }

  @Override
  public int localKey() {
    return localKey;
  }

  @Override
  public int remoteKey() {
    return remoteKey;
  }

  @Override
  public void close() {
    resource.destroy();
  }

  @Override
  public void closeLater(Runnable done) {
    domain.device.pinners.run(
        () -> {
          close();
          return this;
        },
        domain.outlasting(new Outcome<>(closed -> done.run(), never -> {})));
  }
}
