package io.mpxyd.provider;

/**
 * A direct buffer of the program's own, usable wherever a {@link Region} is. The daemon cannot map
 * it, so a thread of the library copies each byte: it is slower than an allocated region, and while
 * this program is paused, requests that need it wait, and so do those behind them.
 *
 * <p>Its {@link #address} need not be aligned, and its views are views of that buffer. Once {@link
 * #close} returns, nothing of the library's or of a peer's touches the buffer, which keeps its
 * contents. Until then it must not be freed, nor its file cut short.
 */
public interface RegisteredRegion extends Region {
  /**
   * What a peer needs to use the whole region with the rights that it was registered with. Its
   * address is {@link #address}.
   */
  RemoteRegion handle();
}
