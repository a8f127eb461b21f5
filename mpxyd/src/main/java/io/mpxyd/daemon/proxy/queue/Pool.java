package io.mpxyd.daemon.proxy.queue;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Recycles objects, so that the data path makes no garbage and an idle connection holds none. */
public final class Pool<T extends Chain.Link<T>> {
  public static final int MAX_SPARE = 1 << 18;

  private final Supplier<T> maker;
  private @Nullable T spare;
  private int spareCount;
  private int mostSpare = MAX_SPARE;
  private int taken;

  public Pool(Supplier<T> maker) {
    this.maker = maker;
  }

  public void keepSpare(long count) {
    mostSpare = (int) Math.min(count, MAX_SPARE);
  }

  /** Those that have not been given back. */
  public int taken() {
    return taken;
  }

  T take() {
    taken++;
    T link = spare;
    if (link == null) {
      return maker.get();
    }
    spare = link.next();
    spareCount--;
    link.setNext(null);
    return link;
  }

  void give(T link) {
    taken--;
    if (spareCount < mostSpare) {
      link.setNext(spare);
      spare = link;
      spareCount++;
    }
  }
}
