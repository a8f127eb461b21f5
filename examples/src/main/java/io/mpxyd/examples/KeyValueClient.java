package io.mpxyd.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;

/**
 * Looks keys up in a {@link KeyValueServer}'s memory with READs, and sends it updates. For one
 * thread. Usage: KeyValueClient ADDRESS [KEY=VALUE | KEY]...
 */
public final class KeyValueClient {
  private final Endpoint server;
  private final RemoteRegion table;
  private final Region slot;
  private final Duration timeout;

  /** The connection and the buffer last as long as the adapter. */
  public KeyValueClient(Adapter adapter, Address address, Duration timeout) {
    this.server = adapter.connect(address, timeout);
    this.table = RemoteRegion.fromBytes(server.peerPrivateData());
    this.slot = adapter.allocate(KeyValueSlots.BYTES);
    this.timeout = timeout;
  }

  public static void main(String[] args) {
    try (Adapter adapter = Adapter.open()) {
      var store = new KeyValueClient(adapter, Address.parse(args[0]), Duration.ofSeconds(5));
      for (String word : Arrays.copyOfRange(args, 1, args.length)) {
        String[] parts = word.split("=", 2);
        if (parts.length == 2) {
          store.put(parts[0], parts[1]);
        } else {
          System.out.println(word + ": " + store.get(word).orElse("(none)"));
        }
      }
    }
  }

  /** Once this returns, every client's lookups find this value or a later one. */
  public void put(String key, String value) {
    byte[] entry = (key + "=" + value).getBytes(UTF_8);
    if (key.contains("=") || entry.length > KeyValueSlots.LONGEST_ENTRY) {
      throw new IllegalArgumentException(
          "a key has no '=', and an entry at most " + KeyValueSlots.LONGEST_ENTRY + " bytes");
    }
    server.post(new Request().receive(0));
    server.post(new Request().send(0).inline(entry, 0, entry.length).unsignalled());
    complete(
        answer -> {
          answer.requireSuccess();
          if (answer.immediate() == 0) {
            throw new IllegalStateException("the table is full");
          }
        });
  }

  public Optional<String> get(String key) {
    for (int attempt = 0; attempt < KeyValueSlots.COUNT; attempt++) {
      String[] parts = read(KeyValueSlots.offset(key, attempt)).split("=", 2);
      if (parts.length < 2) {
        break;
      } else if (parts[0].equals(key)) {
        return Optional.of(parts[1]);
      }
    }
    return Optional.empty();
  }

  private String read(int offset) {
    for (long start = System.nanoTime(); System.nanoTime() - start < timeout.toNanos(); ) {
      server.postRead(0, slot, 0, KeyValueSlots.BYTES, table, offset);
      complete(Completion::requireSuccess);
      Optional<String> entry = KeyValueSlots.decode(slot.buffer());
      if (entry.isPresent()) {
        return entry.get();
      }
    }
    throw new IllegalStateException("the server never finished an update");
  }

  private void complete(CompletionHandler handler) {
    try {
      server.completions().take(handler, timeout);
    } catch (ProxyException failure) {
      server.abort(); // A time-out cancels nothing: a late answer would pass for the next one.
      throw failure;
    }
  }
}
