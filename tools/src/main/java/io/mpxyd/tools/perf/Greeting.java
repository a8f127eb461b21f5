package io.mpxyd.tools.perf;

import io.mpxyd.provider.RemoteRegion;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Optional;

/** The private data of both sides: the handle of that side's buffers, then the plan. */
record Greeting(RemoteRegion buffers, Plan plan) {
  byte[] toBytes() {
    byte[] text = plan.encode().getBytes(StandardCharsets.US_ASCII);
    return ByteBuffer.allocate(RemoteRegion.BYTES + text.length)
        .put(buffers.toBytes())
        .put(text)
        .array();
  }

  /** Empty for another program's bytes. */
  static Optional<Greeting> fromBytes(byte[] bytes) {
    if (bytes.length < RemoteRegion.BYTES) {
      return Optional.empty();
    }
    ByteBuffer reader = ByteBuffer.wrap(bytes);
    RemoteRegion buffers = RemoteRegion.readFrom(reader);
    return Plan.decode(StandardCharsets.US_ASCII.decode(reader).toString())
        .map(plan -> new Greeting(buffers, plan));
  }
}
