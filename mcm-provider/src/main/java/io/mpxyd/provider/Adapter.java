package io.mpxyd.provider;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;

/** A program's attachment to its host's daemon, and the owner of all that is made through it. */
public interface Adapter extends AutoCloseable {
  /** Attaches to the daemon named by {@code MPXYD_SOCKET}, or else to the one at a default path. */
  static Adapter open() {
    return open(AdapterOptions.defaults());
  }

  /** Attaches to a daemon. */
  static Adapter open(AdapterOptions options) {
    return DaemonAdapter.open(options);
  }

  /**
   * Allocates zeroed memory that the daemon sends from and receives into without a copy. Every page
   * is backed at once, which takes time: allocate few regions, and reuse them.
   */
  Region allocate(long bytes);

  /**
   * Makes a region of a direct buffer's whole capacity, whatever its position and limit. The buffer
   * may be a mapped file, and read-only. With any rights, it is also granted to the peers of the
   * default zone, as {@link RegisteredRegion#handle}.
   */
  RegisteredRegion register(ByteBuffer buffer, Access... rights);

  /** Creates a protection zone, to keep some grants from some peers. */
  Zone createZone();

  /**
   * Creates a queue that many endpoints and listeners can share. It holds at least depth entries.
   */
  CompletionQueue createCompletionQueue(int depth);

  /** Creates a pool of up to depth receives for many endpoints, which all use completions. */
  ReceiveQueue createReceiveQueue(int depth, CompletionQueue completions);

  /** Listens on one of the daemon's ports, 1 to 65535, or on a free one if port is 0. */
  default Listener listen(int port) {
    return listen(port, ListenOptions.defaults());
  }

  /** Listens on one of the daemon's ports, 1 to 65535, or on a free one if port is 0. */
  Listener listen(int port, ListenOptions options);

  /**
   * The address by which OFED DAPL's peers reach that port of the daemon, in the mcm form. Empty if
   * the daemon has no RDMA device.
   */
  Optional<Address> mcmAddress(int port);

  /** Connects to a listener, and returns once it has accepted. */
  default Endpoint connect(Address address, Duration timeout) {
    return connect(address, timeout, EndpointOptions.defaults());
  }

  /**
   * Connects to a listener, and returns once it has accepted.
   *
   * @throws RejectedException if the listening program says no
   */
  Endpoint connect(Address address, Duration timeout, EndpointOptions options);

  /**
   * Starts to connect, without waiting for the peer. Unless the options are {@link
   * EndpointOptions#nonBlocking()}, it waits for a host name to resolve and for our own daemon. The
   * outcome is {@link CompletionHandler#onConnect} or {@link CompletionHandler#onDisconnect} on the
   * endpoint's completion queue. Requests posted meanwhile wait, and flush if the connect fails.
   */
  Endpoint startConnect(Address address, Duration timeout, EndpointOptions options);

  /**
   * Closes all that was made through this adapter, its endpoints and streams as their own close
   * does. After the daemon's death, copy what you need out of the regions first.
   */
  @Override
  void close();
}
