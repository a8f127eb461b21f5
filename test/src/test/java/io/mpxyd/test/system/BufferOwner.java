package io.mpxyd.test.system;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.Listener;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;

/** A client to stop and to kill. It hands out a registered buffer, and never polls. */
final class BufferOwner {
  static final int BYTES = 16 << 20;

  private BufferOwner() {}

  public static void main(String[] arguments) {
    Adapter adapter = Adapter.open(AdapterOptions.defaults().socket(Path.of(arguments[0])));
    byte[] handle =
        adapter.register(ByteBuffer.allocateDirect(BYTES), Access.values()).handle().toBytes();
    Listener listener = adapter.listen(0);
    System.err.println("listening on " + listener.address());
    while (true) {
      listener.accept(Duration.ofDays(1), EndpointOptions.defaults().privateData(handle));
    }
  }
}
