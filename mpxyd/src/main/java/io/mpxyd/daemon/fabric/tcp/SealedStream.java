package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.protocol.link.Noise;
import java.io.IOException;
import javax.crypto.Cipher;
import org.jspecify.annotations.Nullable;

/** A stream whose bytes cross another in encrypted records. */
final class SealedStream implements Stream {
  private final Stream carrier;
  private final Noise.Transport ciphers;
  private final RecordReader reader;
  private final RecordWriter writer;
  private final ErrorLog errors;
  private final String name;

  /** It is reported at the close that follows, as a mover may have met it. */
  private RecordReader.@Nullable BadRecord fault;

  SealedStream(TcpFabric fabric, Stream carrier, Noise.Transport ciphers, String name) {
    this.carrier = carrier;
    this.ciphers = ciphers;
    this.name = name;
    errors = fabric.errors;
    reader = new RecordReader(carrier, fabric.buffers, ciphers.receiving());
    writer = new RecordWriter(carrier, fabric.buffers, ciphers.sending());
  }

  @Override
  public void setEvents(Events events) {
    carrier.setEvents(events);
  }

  @Override
  public int read(Spans target) throws IOException {
    try {
      return reader.read(target);
    } catch (RecordReader.BadRecord bad) {
      fault = bad;
      throw bad;
    }
  }

  @Override
  public void prepareToRead() {
    ciphers.receiving().prepare(Cipher.DECRYPT_MODE);
  }

  @Override
  public boolean hasBuffered() {
    return reader.hasBuffered();
  }

  @Override
  public int write(Spans source) throws IOException {
    int taken = writer.write(source);
    // While the peer is busy with these bytes, which takes it off the way of a round trip.
    ciphers.sending().prepare(Cipher.ENCRYPT_MODE);
    return taken;
  }

  @Override
  public long bytesPerSecond() {
    return carrier.bytesPerSecond();
  }

  @Override
  public boolean hasRunDry() {
    return carrier.hasRunDry();
  }

  @Override
  public void limitUnsent(int bytes) {
    carrier.limitUnsent(bytes);
  }

  @Override
  public void close() {
    carrier.close();
    if (fault != null) {
      errors.report(
          Counter.BAD_RECORDS,
          name,
          fault.getMessage()
              + ", so it is cut: look for an intruder or faulty equipment on the path");
      fault = null;
    }
  }
}
