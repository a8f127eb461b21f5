package io.mpxyd.provider;

/** A protection zone: a grant made in it works only on endpoints opened in it. */
public interface Zone extends AutoCloseable {
  /**
   * Frees the zone.
   *
   * @throws ProxyException {@link ErrorCode#IN_USE} while a grant or a connection uses it
   */
  @Override
  void close();
}
