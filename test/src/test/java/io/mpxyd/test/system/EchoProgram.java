package io.mpxyd.test.system;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Completion.Operation;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ListenOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;

/**
 * A client to stop and to kill. It echoes messages, hands out a region, and writes for ever into
 * any grant that a requester hands it.
 */
final class EchoProgram implements CompletionHandler {
  static final int RECEIVES = 16;
  static final int REGION_BYTES = 4 << 20;

  private final CompletionQueue queue;
  private final Region region;

  private EchoProgram(Adapter adapter) {
    queue = adapter.createCompletionQueue(1024);
    region = adapter.allocate(REGION_BYTES);
    Contents.fill(region.buffer(), 1);
  }

  static Program start(Host host, int port) throws IOException {
    return Program.start(
        Path.of(System.getProperty("java.home"), "bin/java"),
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-cp",
        System.getProperty("java.class.path"),
        EchoProgram.class.getName(),
        host.ready().socket,
        port);
  }

  public static void main(String[] arguments) {
    Adapter adapter = Adapter.open(AdapterOptions.defaults().socket(Path.of(arguments[0])));
    EchoProgram echo = new EchoProgram(adapter);
    Listener listener =
        adapter.listen(
            Integer.parseInt(arguments[1]), ListenOptions.defaults().completions(echo.queue));
    System.err.println("listening on " + listener.address());
    while (true) {
      echo.queue.await(echo, Duration.ofDays(1));
    }
  }

  @Override
  public void onConnectionRequest(ConnectionRequest request) {
    Endpoint peer =
        request.accept(
            EndpointOptions.defaults()
                .completions(queue)
                .privateData(region.grant(Access.READ).handle().toBytes()));
    if (request.privateData().length == 0) {
      peer.post(Collections.nCopies(RECEIVES, new Request().receive(0)));
    } else {
      peer.attach(
          new Request()
              .write(0, RemoteRegion.fromBytes(request.privateData()), 0)
              .buffer(region, 0, REGION_BYTES));
      peer.post(Collections.nCopies(4, (Request) peer.attachment()));
    }
  }

  @Override
  public void onCompletion(Completion completion) {
    Endpoint peer = completion.endpoint();
    if (completion.succeeded() && completion.operation() == Operation.WRITE) {
      peer.post((Request) peer.attachment());
    } else if (completion.succeeded()) {
      peer.post(new Request().send(0).immediate(completion.immediate()).unsignalled());
      peer.post(new Request().receive(0));
    }
  }
}
