package io.mpxyd.daemon.device;

/** A datagram's way to a port. */
public interface AddressHandle {
  /** Only when no send that uses it is outstanding. */
  void close();
}
