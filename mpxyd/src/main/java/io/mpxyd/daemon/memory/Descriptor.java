package io.mpxyd.daemon.memory;

/** That by which another client can map one client's memory, for reading. Its holder closes it. */
public interface Descriptor {
  Descriptor NONE = () -> {};

  void close();
}
