package io.mpxyd.daemon.device;

/** One port of an open RDMA device. Whoever opened it closes it, with all that is left on it. */
public interface Device {
  /** What the device reports by itself. */
  interface Events {
    /** The port has gone down or come up, or its address has changed: see {@link #port}. */
    void onPortChanged();

    /** The device is gone or broken for good. Closing what is on it still works. */
    void onFatal(String reason);

    /** The queue pair has moved to the error state, for a cause that no completion may show. */
    void onQueuePairFailed(int number, String reason);

    /** The queue has overrun or failed, and so have the queue pairs that use it. */
    void onCompletionQueueFailed(DeviceCompletionQueue queue, String reason);
  }

  /** Such as mlx5_0:1. */
  String name();

  /** As of the last event. */
  Port port();

  DeviceLimits limits();

  void setEvents(Events events);

  Domain createDomain() throws DeviceException;

  /** Runs onReady once for each {@link DeviceCompletionQueue#arm}. */
  DeviceCompletionQueue createCompletionQueue(int entries, Runnable onReady) throws DeviceException;
}
