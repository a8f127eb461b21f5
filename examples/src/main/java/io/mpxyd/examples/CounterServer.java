package io.mpxyd.examples;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Disconnect;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ListenOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;

/**
 * Holds a counter that each {@link CounterClient} adds to, without this program's help. Prints it
 * whenever a client leaves. Usage: CounterServer PORT
 */
public final class CounterServer implements CompletionHandler {
  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private final ByteBuffer counter;
  private final EndpointOptions options;

  private CounterServer(Region region, CompletionQueue events) {
    counter = region.buffer();
    RemoteRegion handle = region.grant(Access.ATOMIC).handle();
    options = EndpointOptions.defaults().completions(events).privateData(handle.toBytes());
  }

  public static void main(String[] args) {
    try (Adapter adapter = Adapter.open()) {
      CompletionQueue events = adapter.createCompletionQueue(256);
      CounterServer server = new CounterServer(adapter.allocate(Long.BYTES), events);
      Listener listener =
          adapter.listen(Integer.parseInt(args[0]), ListenOptions.defaults().completions(events));
      System.out.println("listening on " + listener.address());
      while (true) {
        events.await(server, Duration.ofHours(1));
      }
    }
  }

  @Override
  public void onConnectionRequest(ConnectionRequest request) {
    request.startAccept(options);
  }

  @Override
  public void onCompletion(Completion none) {
    // This side posts nothing, and a peer's atomics give it no completion.
  }

  @Override
  public void onDisconnect(Endpoint client, Disconnect how) {
    client.close();
    System.out.println("the counter is " + (long) WORD.getVolatile(counter, 0));
  }
}
