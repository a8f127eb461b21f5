package io.mpxyd.test.system;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.test.tools.Program;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What fails once leaves the library able to go on. */
class SetbacksTest extends SystemTestBase {
  /** Opens an adapter under a hail of interrupts, and then another in peace. */
  public static final class InterruptedOpener {
    public static void main(String[] arguments) throws InterruptedException {
      AdapterOptions options = AdapterOptions.defaults().socket(Path.of(arguments[0]));
      Thread first =
          new Thread(
              () -> {
                try {
                  Thread.currentThread().interrupt();
                  Adapter.open(options).close();
                } catch (ProxyException failure) {
                  System.out.println(failure.code());
                }
              });
      first.start();
      while (first.isAlive()) {
        first.interrupt();
        first.join(1);
      }
      Adapter.open(options).close();
      System.out.println("works");
    }
  }

  @Test
  void anInterruptOfAJvmsFirstOpenBreaksNoLaterOne() throws Exception {
    Host host = closeLater(Host.configured().embed());
    Program program =
        closeLater(Program.smallJava(List.of(), InterruptedOpener.class, host.socket));

    assertThat(program.exits(0).out()).isEqualTo("INTERRUPTED\nworks\n");
  }

  @Test
  void stagingThatCouldNotGrowDoesOnceThereIsRoom() throws Exception {
    Host host = closeLater(Host.configured("limit_regions 24").embed());
    Program owner = closeLater(Program.smallJava(List.of(), BufferOwner.class, host.socket));
    Address address = Address.parse(owner.awaitErr("listening on (\\S+)"));
    Adapter adapter = open(host);
    Adapter peer = open(host);
    Region source = adapter.register(ByteBuffer.allocateDirect(MIB));
    List<Endpoint> writers =
        Stream.generate(() -> adapter.connect(address, PATIENCE)).limit(20).toList();
    writers.forEach(writer -> closeLater(writer::abort));
    Endpoint bystander = connect(adapter, PLAIN, peer, PLAIN).client();
    RemoteRegion elsewhere = peer.allocate(MIB).grant(Access.WRITE).handle();
    List<Region> ballast = allRegionsLeft(adapter);
    long refusals = host.count(Counter.LIMITS_REACHED);

    RegisteredMemoryTest.pause(owner);
    RemoteRegion stalled = RemoteRegion.fromBytes(writers.get(0).peerPrivateData());
    writers.forEach(writer -> writer.postWrite(0, source, 0, MIB, stalled, 0));
    soon().until(() -> host.count(Counter.LIMITS_REACHED) > refusals);
    bystander.postWrite(0, source, 0, MIB, elsewhere, 0);
    assertThat(bystander.completions().await(seen(bystander), MOMENT)).isZero();
    ballast.forEach(Region::close);

    seen(bystander).successes(1);
  }

  @Test
  void anEndpointThatGetsNoRoomForInlineBytesEndsWithThatCauseAndALaterOneGetsSome()
      throws Exception {
    Host host = closeLater(Host.configured("limit_regions 4").embed());
    Adapter adapter = open(host);
    Adapter peer = open(host);
    Endpoint endpoint = connect(adapter, PLAIN.sendDepth(1024), peer, PLAIN).client();
    List<Region> ballast = allRegionsLeft(adapter);

    endpoint.postSend(0, new byte[1]);

    assertEnds(endpoint, Reason.ABORTED, ErrorCode.NO_RESOURCES, "limit_regions");
    assertEachEndedOnce(seen(endpoint).entries, 1);
    ballast.forEach(Region::close);
    Pair pair = connect(adapter, PLAIN.sendDepth(1024), peer, PLAIN);
    Region landed = peer.allocate(1);
    pair.server().postReceive(0, landed, 0, 1);
    pair.client().postSend(0, new byte[] {7});
    seen(pair.server()).successes(1);
    assertThat(landed.buffer().get(0)).isEqualTo((byte) 7);
  }

  private static List<Region> allRegionsLeft(Adapter adapter) {
    List<Region> regions = new ArrayList<>();
    assertFails(
        ErrorCode.NO_RESOURCES,
        () -> {
          while (true) {
            regions.add(adapter.allocate(1));
          }
        });
    return regions;
  }
}
