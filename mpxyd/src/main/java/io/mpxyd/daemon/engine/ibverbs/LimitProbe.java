package io.mpxyd.daemon.engine.ibverbs;

import io.mpxyd.channel.NativeStruct;
import io.mpxyd.daemon.device.Device;
import io.mpxyd.daemon.device.DeviceCompletionQueue;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.DeviceLimits;
import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.device.QueueSizes;
import io.mpxyd.daemon.device.SendRequest;
import java.nio.ByteBuffer;

/** Finds what a device allows. What it cannot be asked is tried. */
final class LimitProbe {
  private static final int REGISTRATION_BYTES_AT = 80;
  private static final int QUEUE_PAIRS_AT = 108;
  private static final int QUEUE_DEPTH_AT = 112;
  private static final int SEGMENTS_AT = 120;
  private static final int READ_SEGMENTS_AT = 124;
  private static final int COMPLETION_ENTRIES_AT = 132;
  private static final int READS_IN_AT = 144;
  private static final int READS_OUT_AT = 156;

  /** A queue pair's attributes hold a READ depth in one byte. */
  private static final int MOST_READS = 255;

  private static final int MOST_INLINE = 512;
  private static final int INLINE_STEP = 32;

  private LimitProbe() {}

  /** Fails if the device lacks datagram or reliable queue pairs, as iWARP and EFA do. */
  static DeviceLimits measure(Device device, NativeStruct attributes, long messageBytes)
      throws DeviceException {
    ByteBuffer fields = attributes.bytes;
    int segments = fields.getInt(SEGMENTS_AT);
    int readSegments = fields.getInt(READ_SEGMENTS_AT);
    if (readSegments > 0) { // Some drivers leave it out.
      segments = Math.min(segments, readSegments);
    }
    Domain domain = device.createDomain();
    DeviceCompletionQueue queue = device.createCompletionQueue(2, () -> {});
    domain.createDatagramPair(new QueueSizes(1, 1, 1, 0), queue, 0).close();
    int inlineBytes = inlineBytes(domain, queue, Math.min(segments, SendRequest.MAX_SEGMENTS));
    queue.close();
    domain.close();
    long registrationBytes = fields.getLong(REGISTRATION_BYTES_AT);
    return new DeviceLimits(
        fields.getInt(QUEUE_PAIRS_AT),
        fields.getInt(QUEUE_DEPTH_AT),
        segments,
        fields.getInt(COMPLETION_ENTRIES_AT),
        inlineBytes,
        Math.min(fields.getInt(READS_IN_AT), MOST_READS),
        Math.min(fields.getInt(READS_OUT_AT), MOST_READS),
        messageBytes,
        registrationBytes < 0 ? Long.MAX_VALUE : registrationBytes);
  }

  private static int inlineBytes(Domain domain, DeviceCompletionQueue queue, int segments)
      throws DeviceException {
    for (int bytes = MOST_INLINE; ; bytes -= INLINE_STEP) {
      try {
        domain.createReliablePair(new QueueSizes(1, 1, segments, bytes), queue).close();
        return bytes;
      } catch (DeviceException refused) {
        if (bytes == 0) {
          throw refused;
        }
      }
    }
  }
}
