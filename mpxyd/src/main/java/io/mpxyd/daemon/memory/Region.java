package io.mpxyd.daemon.memory;

import io.mpxyd.channel.Memory;
import io.mpxyd.protocol.Limits;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A client's memory: mapped, or only registered. A registered region has no {@link Memory}, so no
 * copy and no system call can be aimed at it. Once a region is closed its memory may vanish, so
 * check before each use.
 */
public final class Region {
  /** Stands for any that has gone. */
  public static final Region CLOSED = new Region(0, 0, Memory.allocate(0), false);

  static {
    CLOSED.close();
  }

  final int id;
  final Set<Grant> grants = new LinkedHashSet<>();
  private final long start;
  private final long end;
  private final @Nullable Keyed keyed;
  private final @Nullable Memory memory;
  private final boolean fallible;
  private boolean open = true;
  private int pins;

  /** Whether a span that a client has written may be used. */
  public enum Fit {
    INSIDE,
    OUTSIDE,
    TOO_LONG
  }

  /**
   * What a region has that is named as in verbs, and serves only one zone.
   *
   * @param iova what spans call its first byte
   * @param address what copy orders call that byte
   */
  public record Keyed(Zone zone, long iova, long address, boolean writable) {}

  Region(int id, long size, @Nullable Memory memory, boolean fallible) {
    this(id, size, memory, fallible, null);
  }

  Region(int id, long size, @Nullable Memory memory, boolean fallible, @Nullable Keyed keyed) {
    this.keyed = keyed;
    start = keyed == null ? 0 : keyed.iova();
    this.id = id;
    end = start + size;
    this.memory = memory;
    this.fallible = fallible;
  }

  public int id() {
    return id;
  }

  public long size() {
    return end - start;
  }

  public boolean isMapped() {
    return memory != null;
  }

  /** Whether the client may report that a copy of it has failed. */
  public boolean isFallible() {
    return fallible;
  }

  /** Only of a region that is mapped. */
  public Memory memory() {
    return Objects.requireNonNull(memory);
  }

  /** It subtracts, because offset + length can overflow. */
  public boolean holds(long offset, long length) {
    return open && offset >= start && length >= 0 && offset <= end - length;
  }

  /** Whether the requests of that zone may read it, or also write it. */
  public boolean serves(@Nullable Zone zone, boolean written) {
    return keyed == null || (keyed.zone() == zone && (keyed.writable() || !written));
  }

  /** What a copy order calls the byte at that offset. */
  public long orderedAs(long offset) {
    return keyed == null ? offset : offset - start + keyed.address();
  }

  /** The one check of a span in a request, whichever way that is read. */
  public Fit fit(long offset, int length) {
    if (!holds(offset, length)) {
      return Fit.OUTSIDE;
    }
    return length > Limits.MAX_MESSAGE_BYTES ? Fit.TOO_LONG : Fit.INSIDE;
  }

  public boolean isOpen() {
    return open;
  }

  /** A region that holds a ring, the ready map or staging cannot be freed. */
  public void pin() {
    pins++;
  }

  public void unpin() {
    pins--;
  }

  public boolean isPinned() {
    return pins > 0;
  }

  void close() {
    open = false;
  }
}
