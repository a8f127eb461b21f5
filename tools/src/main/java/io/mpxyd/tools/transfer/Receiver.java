package io.mpxyd.tools.transfer;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.console.Failure;
import io.mpxyd.tools.console.ProgressBar;
import io.mpxyd.tools.transfer.Conversation.Kind;
import io.mpxyd.tools.transfer.Conversation.Message;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Optional;

/** The receiving side of a transfer. */
public final class Receiver {
  private static final byte[] NOTHING = new byte[0];

  private Receiver() {}

  /** Takes one file from the first sender that dials, and closes the listener when one has. */
  public static Receipt receive(Adapter adapter, Listener listener, Sink sink) {
    try (Region region = adapter.allocate(Conversation.REGION_BYTES)) {
      RemoteRegion ring = region.grant(0, Conversation.RING_BYTES, Access.WRITE).handle();
      ByteBuffer answer =
          ByteBuffer.allocate(Long.BYTES + RemoteRegion.BYTES)
              .putLong(Conversation.GREETING)
              .put(ring.toBytes());
      EndpointOptions options = EndpointOptions.defaults().privateData(answer.array());
      Optional<Endpoint> accepted = Optional.empty();
      while (accepted.isEmpty()) {
        accepted =
            listener.awaitRequest(Conversation.PATIENCE).flatMap(dial -> answer(dial, options));
      }
      try (Endpoint endpoint = accepted.get()) {
        listener.close();
        long expectedBytes = ByteBuffer.wrap(endpoint.peerPrivateData()).getLong(Long.BYTES);
        Conversation sender = new Conversation(endpoint, region, "the sender");
        return sender.hold(() -> store(sender, expectedBytes, sink));
      }
    }
  }

  private static Optional<Endpoint> answer(ConnectionRequest request, EndpointOptions options) {
    ByteBuffer offer = ByteBuffer.wrap(request.privateData());
    try {
      if (offer.remaining() == 2 * Long.BYTES && offer.getLong() == Conversation.GREETING) {
        return Optional.of(request.accept(options));
      }
      request.reject("this port is for mpxy send".getBytes(StandardCharsets.US_ASCII));
      Console.progress("refused " + request.peer() + ", which is not 'mpxy send'; still waiting");
    } catch (ProxyException failed) {
      if (failed.code() == ErrorCode.NO_RESOURCES) {
        throw failed;
      }
      Console.progress("passed over " + request.peer() + ": " + failed.getMessage());
    }
    return Optional.empty();
  }

  private static Receipt store(Conversation sender, long expectedBytes, Sink sink) {
    Tally tally = new Tally();
    try (ProgressBar bar = new ProgressBar(expectedBytes)) {
      Message message = sender.next();
      for (long chunks = 0; !message.is(Kind.END); chunks++) {
        sender.require(message, Kind.CHUNK);
        ByteBuffer chunk = sender.slot(chunks, message.length());
        tally.add(chunk);
        sink.write(chunk);
        sender.tell(Kind.FREED, NOTHING);
        bar.show(tally.bytes());
        message = sender.next();
      }
      Receipt receipt = tally.finish();
      if (!receipt.sha256().equals(message.text())) {
        throw new Failure("the SHA-256 sums differ, so nothing was kept: send the file again");
      }
      sink.commit();
      confirm(sender);
      return receipt;
    }
  }

  private static void confirm(Conversation sender) {
    try {
      sender.tell(Kind.STORED, NOTHING);
    } catch (ProxyException gone) {
      Console.progress("the file is whole, but the sender was not told: " + gone.getMessage());
    }
  }
}
