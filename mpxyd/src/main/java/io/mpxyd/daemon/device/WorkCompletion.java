package io.mpxyd.daemon.device;

/** A reusable completion. Of a failed one, only the id, status and queue pair are defined. */
public final class WorkCompletion {
  public static final int SUCCESS = 0;
  public static final int LOCAL_LENGTH = 1;
  public static final int LOCAL_PROTECTION = 4;
  public static final int FLUSHED = 5;
  public static final int REMOTE_INVALID_REQUEST = 9;
  public static final int REMOTE_ACCESS = 10;
  public static final int REMOTE_OPERATION = 11;
  public static final int RETRIES_EXCEEDED = 12;
  public static final int NOT_READY_RETRIES_EXCEEDED = 13;

  public static final int SENT = 0;
  public static final int WRITTEN = 1;
  public static final int READ = 2;
  public static final int RECEIVED = 128;
  public static final int WRITE_RECEIVED = 129;

  public long id;
  public int status;
  public int opcode;
  public int queuePair;

  /** Of a receive. */
  public int bytes;

  /** Only ever true of a receive. */
  public boolean hasImmediate;

  /** The four bytes on the wire, read as a big-endian number. */
  public int immediate;

  /**
   * Whether a datagram's first {@link DeviceQueuePair#HEADER_BYTES} are defined, as always on RoCE.
   */
  public boolean hasHeader;

  /** Of a datagram. */
  public int senderQueuePair;

  /** Of a datagram on InfiniBand. */
  public int senderLid;

  public static String describe(int status) {
    return switch (status) {
      case SUCCESS -> "success";
      case LOCAL_LENGTH -> "a message was longer than its buffer";
      case LOCAL_PROTECTION -> "the device refused a local key or range";
      case FLUSHED -> "the queue pair had failed";
      case REMOTE_INVALID_REQUEST -> "the peer's device refused the request";
      case REMOTE_ACCESS -> "the peer's device refused a key or range";
      case REMOTE_OPERATION -> "the peer's device could not finish the request";
      case RETRIES_EXCEEDED -> "the peer's device did not answer";
      case NOT_READY_RETRIES_EXCEEDED -> "the peer posted no receive";
      default -> "the device reported status " + status;
    };
  }
}
