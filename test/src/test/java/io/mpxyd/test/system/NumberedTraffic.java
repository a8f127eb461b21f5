package io.mpxyd.test.system;

import io.mpxyd.conformance.raw.DatagramRawPair;
import io.mpxyd.conformance.raw.NumberedClient;
import io.mpxyd.conformance.raw.NumberedRawPair;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.link.Datagram;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** Checked messages between numbered pairs of two daemons, whose links are cut meanwhile. */
public final class NumberedTraffic {
  private static final int LIVES = 3;
  private static final int MESSAGES = 32;
  private static final int BYTES = 50_000;

  private NumberedTraffic() {}

  public static void run(Path oneSocket, Path otherSocket, Relay relay) throws IOException {
    Trial here = Trial.at(oneSocket, Duration.ofSeconds(30));
    Trial there = Trial.at(otherSocket, Duration.ofSeconds(30));
    try (AutoCloseable first = here::end;
        AutoCloseable second = there::end) {
      NumberedRawPair one = NumberedClient.open(here).pair();
      NumberedRawPair other = NumberedClient.open(there).pair();
      for (int life = 0; life < LIVES; life++) {
        NumberedRawPair.join(one, other);
        other.expectDeliveryTo(one);
        exchange(one, other, relay, life);
        one.reset();
        other.reset();
      }
      exchangeDatagrams(one.owner, other.owner, relay);
    } catch (Exception failure) {
      throw new IOException("numbered pairs have failed: " + failure.getMessage(), failure);
    }
  }

  /** A cut may lose those in flight, so they are sent until one has come, whole. */
  private static void exchangeDatagrams(NumberedClient sender, NumberedClient receiver, Relay relay)
      throws IOException {
    DatagramRawPair from = DatagramRawPair.of(sender).start();
    for (int life = 0; life < LIVES; life++) {
      DatagramRawPair to = DatagramRawPair.of(receiver).start();
      Work datagram = from.datagram(from.find(to), Datagram.MTU - life);
      for (int i = 0; i < MESSAGES; i++) {
        Posted receive = to.postReceive();
        receiver.session.await(
            "a datagram",
            () -> {
              from.send(datagram);
              return !to.pair().receives.completions().untaken().isEmpty();
            });
        to.expectReceipt(receive, from, datagram);
        if (i == 0) {
          relay.cut();
        }
      }
    }
  }

  private static void exchange(NumberedRawPair from, NumberedRawPair to, Relay relay, long seed)
      throws IOException {
    Span data = from.owner.keyed(MESSAGES * BYTES).fill(seed);
    Span room = to.owner.keyed(MESSAGES * BYTES);
    List<Posted> receives =
        IntStream.range(0, MESSAGES)
            .mapToObj(i -> to.post(Work.receive(room.part(i * BYTES, BYTES))))
            .toList();
    List<Posted> sends =
        IntStream.range(0, MESSAGES)
            .mapToObj(i -> from.post(Work.send(data.part(i * BYTES, BYTES))))
            .toList();
    for (int i = 0; i < MESSAGES; i++) {
      from.expectSuccess(sends.get(i));
      to.expectReceipt(receives.get(i), sends.get(i).work());
      if (i == 0) {
        relay.cut();
      }
    }
    room.expect("the messages", data.bytes());
    from.expectDeliveryTo(to);
  }
}
