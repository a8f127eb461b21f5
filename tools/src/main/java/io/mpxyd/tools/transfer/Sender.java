package io.mpxyd.tools.transfer;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RejectedException;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.tools.console.Failure;
import io.mpxyd.tools.console.ProgressBar;
import io.mpxyd.tools.transfer.Conversation.Kind;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** The sending side of a transfer. */
public final class Sender {
  private Sender() {}

  /** Returns only once the receiver has stored all of the data under the same checksum. */
  public static Receipt send(Adapter adapter, Address address, Source source) {
    try (Region region = adapter.allocate(Conversation.REGION_BYTES);
        Endpoint endpoint = connect(adapter, address, source.expectedBytes())) {
      ByteBuffer answer = ByteBuffer.wrap(endpoint.peerPrivateData());
      if (answer.remaining() != Long.BYTES + RemoteRegion.BYTES
          || answer.getLong() != Conversation.GREETING) {
        throw notAReceiver(address);
      }
      RemoteRegion ring = RemoteRegion.readFrom(answer);
      Conversation receiver = new Conversation(endpoint, region, "the receiver");
      return receiver.hold(() -> stream(source, receiver, ring));
    }
  }

  private static Endpoint connect(Adapter adapter, Address address, long expectedBytes) {
    ByteBuffer offer =
        ByteBuffer.allocate(2 * Long.BYTES).putLong(Conversation.GREETING).putLong(expectedBytes);
    try {
      return adapter.connect(
          address, Conversation.PATIENCE, EndpointOptions.defaults().privateData(offer.array()));
    } catch (RejectedException refused) {
      throw notAReceiver(address);
    }
  }

  private static Failure notAReceiver(Address address) {
    return new Failure(
        "the program at " + address + " takes no file: check that 'mpxy receive' has that port");
  }

  private static Receipt stream(Source source, Conversation receiver, RemoteRegion ring) {
    Tally tally = new Tally();
    long written = 0;
    long freed = 0;
    try (ProgressBar bar = new ProgressBar(source.expectedBytes())) {
      for (boolean more = true; more; written++) {
        if (written - freed == Conversation.SLOTS) {
          receiver.require(receiver.next(), Kind.FREED);
          freed++;
        }
        ByteBuffer chunk = receiver.slot(written, Conversation.CHUNK_BYTES);
        source.fill(chunk);
        more = !chunk.hasRemaining();
        tally.add(chunk.flip());
        receiver.writeChunk(written, chunk.remaining(), ring);
        bar.show(tally.bytes());
      }
      for (; freed < written; freed++) {
        receiver.require(receiver.next(), Kind.FREED);
      }
      Receipt receipt = tally.finish();
      receiver.tell(Kind.END, receipt.sha256().getBytes(StandardCharsets.US_ASCII));
      receiver.require(receiver.next(), Kind.STORED);
      return receipt;
    }
  }
}
