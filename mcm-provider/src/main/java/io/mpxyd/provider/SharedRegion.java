package io.mpxyd.provider;

import io.mpxyd.channel.SealedMemory;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixGrant;
import io.mpxyd.protocol.mix.MixOp;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;

/** A region, and its grants. */
sealed class SharedRegion implements Region permits CopiedRegion {
  final DaemonAdapter adapter;

  /** The copier holds it while it is open. Once closed, a region must not keep its addresses. */
  private final WeakReference<Mappings.Mapped> mapped;

  private final Handle handle;
  private final int id;
  private final long address;
  private final long size;
  private volatile boolean closed;

  SharedRegion(DaemonAdapter adapter, Handle handle, Mappings.Mapped mapped, long size) {
    this.adapter = adapter;
    this.handle = handle;
    this.mapped = new WeakReference<>(mapped);
    this.size = size;
    id = mapped.id();
    address = mapped.memory().address();
    adapter.copier.add(mapped);
  }

  /** The daemon's id for it, while it is open. */
  int id() {
    if (closed) {
      throw Checks.closed("region");
    }
    return id;
  }

  /** For a range that no {@link Request} has checked. */
  SharedRegion holding(long offset, int length) {
    if (closed || length > Limits.MAX_MESSAGE_BYTES) {
      requireOpen();
      throw Checks.invalid("%d bytes are over the limit of 1 GiB: split them".formatted(length));
    }
    Checks.within("region", offset, length, size);
    return this;
  }

  @Override
  public long size() {
    return size;
  }

  @Override
  public ByteBuffer buffer() {
    if (size > Limits.MAX_MESSAGE_BYTES) {
      throw Checks.invalid("a view holds at most 1 GiB: use buffer(offset, length) on this region");
    }
    return buffer(0, (int) size);
  }

  @Override
  public ByteBuffer buffer(long offset, int length) {
    Mappings.Mapped open = mapped.get();
    requireOpen();
    holding(offset, length);
    return Objects.requireNonNull(open).memory().slice(offset, length);
  }

  @Override
  public long address() {
    requireOpen();
    return address;
  }

  @Override
  public Grant grant(Access... rights) {
    return grant(0, size, rights);
  }

  @Override
  public Grant grant(long offset, long length, Access... rights) {
    return grant(adapter.defaultZone(), offset, length, rights);
  }

  @Override
  public Grant grant(Zone zone, long offset, long length, Access... rights) {
    requireOpen();
    Checks.within("region", offset, length, size);
    if (rights.length == 0) {
      throw Checks.invalid("a grant needs at least one right, such as Access.WRITE");
    }
    ByteBuffer request = Mix.message(MixOp.GRANT_OPEN);
    MixGrant.REGION_ID.put(request, id);
    MixGrant.RIGHTS.put(
        request, Arrays.stream(rights).mapToInt(SharedRegion::bit).reduce(0, (a, b) -> a | b));
    MixGrant.OFFSET.put(request, offset);
    MixGrant.LENGTH.put(request, length);
    long start = addressForPeers() + offset;
    MixGrant.ADDRESS.put(request, start);
    Handle grant =
        new Handle(
            adapter.session,
            "grant",
            made -> Mix.message(MixOp.GRANT_CLOSE, MixGrant.KEY.get(made)));
    ByteBuffer response =
        grant.make(
            () -> {
              requireOpen();
              MixGrant.ZONE.put(request, adapter.own(zone).id());
              return request;
            });
    return new OpenGrant(grant, new RemoteRegion(start, MixGrant.KEY.get(response), length));
  }

  @Override
  public void close() {
    adapter.session.monitor.run(this::beginClose);
    adapter.session.monitor.awaitRelease(handle.gone);
    letGo();
    SealedMemory.reclaim();
  }

  /** Closes, without waiting, a region that no peer knows and no request has named. */
  void discard() {
    adapter.session.monitor.run(this::beginClose);
    letGo();
  }

  private void beginClose() {
    closed = true;
    handle.free();
  }

  private void letGo() {
    adapter.copier.catchUp();
    Mappings.Mapped open = mapped.get();
    if (open != null) {
      adapter.copier.remove(open);
      adapter.mappings.retire(open.memory());
    }
  }

  /** What peers call the first byte. */
  long addressForPeers() {
    return 0;
  }

  private void requireOpen() {
    if (closed || adapter.isClosed()) {
      throw Checks.closed("region");
    }
  }

  private static int bit(Access right) {
    return switch (right) {
      case READ -> Mix.RIGHT_READ;
      case WRITE -> Mix.RIGHT_WRITE;
      case ATOMIC -> Mix.RIGHT_ATOMIC;
    };
  }

  private final class OpenGrant implements Grant {
    private final Handle grant;
    private final RemoteRegion remote;

    OpenGrant(Handle grant, RemoteRegion remote) {
      this.grant = grant;
      this.remote = remote;
    }

    @Override
    public RemoteRegion handle() {
      return remote;
    }

    /** Freeing a region closes its grants. */
    @Override
    public void close() {
      Monitor monitor = adapter.session.monitor;
      Handle freed =
          monitor.get(
              () -> {
                Handle covering = closed ? handle : grant;
                covering.free();
                return covering;
              });
      monitor.awaitRelease(freed.gone);
      adapter.copier.catchUp();
    }
  }
}
