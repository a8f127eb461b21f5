package io.mpxyd.provider;

import io.mpxyd.channel.Memory;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixRegion;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A region of which the daemon knows only the size, and that the {@link Copier} serves. */
final class CopiedRegion extends SharedRegion implements RegisteredRegion {
  private final boolean readOnly;

  /** Null if a copy from it could fail. */
  private final @Nullable Memory sound;

  /** Set before register returns, if there are rights. */
  private volatile @Nullable RemoteRegion handle;

  private CopiedRegion(
      DaemonAdapter adapter, Handle registered, Mappings.Mapped mapped, boolean readOnly) {
    super(adapter, registered, mapped, mapped.memory().size());
    this.readOnly = readOnly;
    sound = mapped.hazard() == Hazard.NONE ? mapped.memory() : null;
  }

  static CopiedRegion register(DaemonAdapter adapter, ByteBuffer buffer, Access... rights) {
    if (!buffer.isDirect()) {
      throw Checks.invalid(
          "a heap buffer cannot be registered: use ByteBuffer.allocateDirect, FileChannel.map or"
              + " Adapter.allocate");
    }
    Memory memory = Memory.of(buffer);
    Hazard hazard = Hazard.of(buffer, memory);
    adapter.copier.start();
    ByteBuffer request =
        Mix.message(MixOp.REGION_REGISTER, hazard == Hazard.NONE ? 0 : Mix.REGION_FALLIBLE);
    MixRegion.SIZE.put(request, memory.size());
    Handle registered = Mappings.regionHandle(adapter.session);
    ByteBuffer response = registered.make(() -> request);
    Mappings.Mapped mapped = new Mappings.Mapped(MixRegion.REGION_ID.get(response), memory, hazard);
    CopiedRegion region = new CopiedRegion(adapter, registered, mapped, buffer.isReadOnly());
    try {
      region.handle = rights.length == 0 ? null : region.grant(rights).handle();
      return region;
    } catch (RuntimeException refused) {
      region.discard();
      throw refused;
    }
  }

  @Override
  public RemoteRegion handle() {
    RemoteRegion granted = handle;
    if (granted == null) {
      throw Checks.invalid("this buffer was registered with no rights: give some, or use grant");
    }
    return granted;
  }

  @Override
  public Grant grant(Zone zone, long offset, long length, Access... rights) {
    for (Access right : rights) {
      if (right != Access.READ) {
        requireWritable();
      }
      if (right == Access.ATOMIC && address() % Long.BYTES != 0) {
        throw Checks.invalid("atomics need a buffer that starts at a multiple of 8: align it");
      }
    }
    return super.grant(zone, offset, length, rights);
  }

  void requireWritable() {
    if (readOnly) {
      throw Checks.invalid("this buffer is read-only: it can only be sent, written from or read");
    }
  }

  /** If so, only the copier reads it, which can report a failure. */
  boolean canFail() {
    return sound == null;
  }

  /** It cannot fail, and the range has been checked. */
  void copyTo(ByteBuffer target, int at, long offset, int length) {
    target.put(at, Objects.requireNonNull(sound).window(offset), Memory.index(offset), length);
  }

  @Override
  long addressForPeers() {
    return address();
  }
}
