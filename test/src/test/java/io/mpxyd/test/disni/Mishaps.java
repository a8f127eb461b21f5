package io.mpxyd.test.disni;

import static io.mpxyd.test.disni.Station.check;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.ibm.disni.RdmaActiveEndpointGroup;
import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvWC.IbvWcOpcode;
import com.ibm.disni.verbs.IbvWC.IbvWcStatus;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Does what must fail, and prints each exception's message. */
final class Mishaps {
  private Mishaps() {}

  private interface Attempt {
    void run() throws Exception;
  }

  public static void main(String[] args) throws Exception {
    InetSocketAddress address = Station.at(args[1]);
    switch (args[0]) {
      case "unattached" -> fails(() -> Station.group(false, 64));
      case "refused" -> refused(address);
      case "truncated" -> truncated(address);
      case "abandoned" -> abandoned(address);
      default -> {
        Station.group(false, 64).createServerEndpoint().bind(address, 10).accept();
        Thread.sleep(TimeUnit.MINUTES.toMillis(2));
      }
    }
    System.exit(0);
  }

  private static void refused(InetSocketAddress address) throws Exception {
    RdmaActiveEndpointGroup<Station> group = Station.group(false, 64);
    Station rejected = group.createEndpoint();
    fails(() -> rejected.connect(address, 1000));
    rejected.expect(Station.RECEIVED, Station.FLUSHED, 0);
    for (InetSocketAddress wrong :
        List.of(
            new InetSocketAddress(address.getAddress(), 1),
            Station.at("127.0.68.3"),
            InetSocketAddress.createUnresolved("nowhere", 1))) {
      fails(() -> group.createEndpoint().connect(wrong, 1000));
    }
    fails(() -> rejected.post(Station.request(IbvSendWR.IBV_WR_ATOMIC_FETCH_AND_ADD, 1)));
    fails(() -> rejected.region.expPrefetchMr(0, 1));
  }

  private static void truncated(InetSocketAddress address) throws Exception {
    Station client = Station.group(false, 64).createEndpoint();
    client.connect(address, 1000);
    try (FileChannel file = FileChannel.open(Path.of("file"), CREATE, READ, WRITE)) {
      client.region =
          client.registerMemory(file.map(MapMode.READ_WRITE, 0, 64)).execute().free().getMr();
      file.truncate(0);
    }
    IbvSendWR inline = Station.request(IbvSendWR.IBV_WR_SEND, 1, client.span(0, 8));
    inline.setSend_flags(IbvSendWR.IBV_SEND_SIGNALED | IbvSendWR.IBV_SEND_INLINE);
    fails(() -> client.post(inline));
    client.post(Station.request(IbvSendWR.IBV_WR_SEND, 2, client.span(0, 8)));
    client.expect(
        IbvWcOpcode.IBV_WC_SEND.getOpcode(), IbvWcStatus.IBV_WC_LOC_PROT_ERR.ordinal(), 2);
    Station.group(false, 64).createEndpoint().connect(address, 1000);
  }

  private static void abandoned(InetSocketAddress address) throws Exception {
    Station client = Station.group(false, 64).createEndpoint();
    client.connect(address, 1000);
    System.err.println("connected");
    client.expect(Station.RECEIVED, Station.FLUSHED, 0);
    synchronized (client) {
      while (!client.isClosed()) {
        client.wait();
      }
    }
    fails(() -> client.post(Station.request(IbvSendWR.IBV_WR_SEND, 1, client.span(0, 8))));
    client.close();
  }

  private static void fails(Attempt attempt) throws Exception {
    try {
      attempt.run();
      check(false, "it fails");
    } catch (IOException expected) {
      System.out.println(expected.getMessage());
    }
  }
}
