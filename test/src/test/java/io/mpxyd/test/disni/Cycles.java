package io.mpxyd.test.disni;

import static io.mpxyd.test.disni.Station.check;

import com.ibm.disni.RdmaEndpoint;
import com.ibm.disni.RdmaPassiveEndpointGroup;
import com.ibm.disni.RdmaServerEndpoint;
import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvSge;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.SVCPollCq;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Connects and closes again and again: an active group serves, and a passive one connects. */
final class Cycles {
  private static final int CYCLES = 1000;
  private static final int WARM_UP = 100;

  private Cycles() {}

  /** One cycle. */
  private interface Step {
    void run(int number) throws Exception;
  }

  public static void main(String[] args) throws Exception {
    Step step = args[0].equals("serve") ? server(args[1]) : client(args[1]);
    long[] before = null;
    for (int i = 0; i < WARM_UP + CYCLES; i++) {
      before = i == WARM_UP ? holdings() : before;
      step.run(i);
    }
    long[] after = holdings();
    String both = Arrays.toString(before) + " became " + Arrays.toString(after);
    check(after[0] <= before[0] && after[1] <= before[1] && after[2] <= before[2], both);
    check(after[3] - before[3] < 200L * CYCLES, both);
    System.exit(0);
  }

  private static Step server(String host) throws Exception {
    RdmaServerEndpoint<Station> listener =
        Station.group(false, 64).createServerEndpoint().bind(Station.at(host), 10);
    return number -> {
      Station peer = listener.accept();
      peer.expect(Station.RECEIVED, 0, 0);
      check(peer.memory.getInt(0) == number, "the message");
      synchronized (peer) {
        while (!peer.isClosed()) {
          peer.wait();
        }
      }
      peer.close();
    };
  }

  private static Step client(String host) throws IOException {
    RdmaPassiveEndpointGroup<RdmaEndpoint> group = new RdmaPassiveEndpointGroup<>(50, 4, 1, 8);
    group.init((id, server) -> new RdmaEndpoint(group, id, server) {});
    ByteBuffer message = ByteBuffer.allocateDirect(4);
    return number -> {
      RdmaEndpoint endpoint = group.createEndpoint();
      endpoint.connect(Station.at(host), 1000);
      IbvMr region = endpoint.registerMemory(message.putInt(0, number)).execute().free().getMr();
      IbvSge span = new IbvSge();
      span.setAddr(region.getAddr());
      span.setLength(4);
      span.setLkey(region.getLkey());
      endpoint.postSend(List.of(Station.request(IbvSendWR.IBV_WR_SEND, 1, span))).execute().free();
      IbvWC[] done = {new IbvWC()};
      SVCPollCq poll = endpoint.getCqProvider().getCQ().poll(done, 1);
      while (poll.execute().getPolls() == 0) {
        Thread.onSpinWait();
      }
      check(done[0].getStatus() == 0, "the send succeeds");
      endpoint.close();
      endpoint.deregisterMemory(region);
    };
  }

  /** Descriptors, shared mappings, threads, and bytes of heap. */
  private static long[] holdings() throws IOException {
    System.gc();
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"));
        Stream<String> mappings = Files.lines(Path.of("/proc/self/maps"))) {
      return new long[] {
        descriptors.count(),
        mappings.filter(line -> line.contains("memfd")).count(),
        Thread.activeCount(),
        ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getCollectionUsage() != null)
            .mapToLong(pool -> pool.getCollectionUsage().getUsed())
            .sum()
      };
    }
  }
}
