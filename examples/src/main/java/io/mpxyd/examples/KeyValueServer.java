package io.mpxyd.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.temporal.ChronoUnit;

/**
 * A table that each {@link KeyValueClient} reads by itself. Only updates come to this program, as
 * sends. Usage: KeyValueServer PORT
 */
public final class KeyValueServer {
  private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

  private final Adapter adapter;
  private final Region table;

  private KeyValueServer(Adapter adapter) {
    this.adapter = adapter;
    table = adapter.allocate(KeyValueSlots.COUNT * KeyValueSlots.BYTES);
    for (ByteBuffer slots = table.buffer(); slots.hasRemaining(); ) {
      slots.put(KeyValueSlots.encode(new byte[0]));
    }
  }

  public static void main(String[] args) {
    try (Adapter adapter = Adapter.open();
        Listener listener = adapter.listen(Integer.parseInt(args[0]))) {
      KeyValueServer server = new KeyValueServer(adapter);
      RemoteRegion handle = server.table.grant(Access.READ).handle();
      EndpointOptions options = EndpointOptions.defaults().privateData(handle.toBytes());
      System.out.println("listening on " + listener.address());
      while (true) {
        Endpoint client = listener.accept(FOREVER, options);
        new Thread(() -> server.serve(client)).start();
      }
    }
  }

  private void serve(Endpoint client) {
    try (client;
        Region inbox = adapter.allocate(KeyValueSlots.LONGEST_ENTRY)) {
      CompletionHandler update =
          received -> {
            received.requireSuccess();
            byte[] entry = new byte[received.length()];
            inbox.buffer().get(entry);
            client.post(new Request().send(0).immediate(store(entry) ? 1 : 0).unsignalled());
          };
      while (true) {
        client.postReceive(0, inbox, 0, KeyValueSlots.LONGEST_ENTRY);
        client.completions().take(update, FOREVER);
      }
    } catch (ProxyException ended) {
      if (ended.code() != ErrorCode.DISCONNECTED) {
        System.err.println(ended.getMessage());
      }
    }
  }

  /** Returns false if the table is full, or if this is not "key=value". */
  private synchronized boolean store(byte[] entry) {
    String[] parts = new String(entry, UTF_8).split("=", 2);
    for (int attempt = 0; parts.length == 2 && attempt < KeyValueSlots.COUNT; attempt++) {
      ByteBuffer slot = table.buffer(KeyValueSlots.offset(parts[0], attempt), KeyValueSlots.BYTES);
      String old = KeyValueSlots.decode(slot).orElseThrow();
      if (old.isEmpty() || old.startsWith(parts[0] + "=")) {
        slot.put(KeyValueSlots.encode(entry));
        return true;
      }
    }
    return false;
  }
}
