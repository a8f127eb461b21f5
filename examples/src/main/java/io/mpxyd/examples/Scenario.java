package io.mpxyd.examples;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Completion.Operation;
import io.mpxyd.provider.Disconnect;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import java.time.Duration;

/** The client that {@code mpxy-conformance --client} tests: docs/protocol/client-scenario.md. */
public final class Scenario {
  private static final int BUFFERS = 16;
  private static final int BUFFER_BYTES = 4096;
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private final Endpoint peer;
  private final Region buffers;
  private final RemoteRegion target;
  private boolean finished;

  private Scenario(Endpoint peer, Region buffers) {
    this.peer = peer;
    this.buffers = buffers;
    target = RemoteRegion.fromBytes(peer.peerPrivateData());
  }

  public static void main(String[] args) {
    EndpointOptions options =
        EndpointOptions.defaults()
            .sendDepth(BUFFERS)
            .receiveDepth(BUFFERS)
            .privateData("scenario".getBytes(US_ASCII));
    try (Adapter adapter = Adapter.open();
        Endpoint peer = adapter.connect(Address.parse("local/7000"), TIMEOUT, options)) {
      new Scenario(peer, adapter.allocate(BUFFERS * BUFFER_BYTES)).run();
    }
  }

  private void run() {
    for (int buffer = 0; buffer < BUFFERS; buffer++) {
      receiveInto(buffer);
    }
    while (!finished) {
      peer.completions().take(this::onCompletion, TIMEOUT);
    }
    Disconnect end = peer.disconnect(TIMEOUT);
    if (end.reason() != Disconnect.Reason.ORDERLY) {
      throw end.cause();
    }
  }

  /** A request's id is its buffer, which holds a message and then the answer. */
  private void onCompletion(Completion done) {
    done.requireSuccess();
    long buffer = done.id();
    if (done.operation() != Operation.RECEIVE) {
      receiveInto(buffer);
    } else if (done.length() == 0) {
      finished = true;
    } else if (done.hasImmediate()) {
      peer.post(
          new Request()
              .write(buffer, target, done.immediate())
              .buffer(buffers, buffer * BUFFER_BYTES, done.length())
              .immediate(done.immediate()));
    } else {
      peer.postSend(buffer, buffers, buffer * BUFFER_BYTES, done.length());
    }
  }

  private void receiveInto(long buffer) {
    peer.postReceive(buffer, buffers, buffer * BUFFER_BYTES, BUFFER_BYTES);
  }
}
