package io.mpxyd.test.disni;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Completion.Status;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.Listener;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.tools.Program;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Programs that know only DiSNI's API. Each checks what it sees, and exits 0 if all is right. */
@Tag("slow")
class DisniProgramsTest extends DisniTestBase {
  @Test
  void readsWritesAndSendsOfAnEndpointGroupArriveByteForByte() throws Exception {
    startDaemons();
    Program server = serve(far, Transfers.class, "serve", FAR);

    run(near, Transfers.class, "use", FAR).exits(0);

    server.exits(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"localhost", FAR})
  void theLowerLevelCarriesPrivateDataNotifiesAndFlushes(String host) throws Exception {
    startDaemons();

    run(far, PlainVerbs.class, host).exits(0);

    assertThat(far.snapshot().rows()).noneMatch(Row.Link.class::isInstance);
  }

  /** The limits are so low that the daemon would refuse long before the end if anything stayed. */
  @Test
  void aThousandConnectionsLeaveNothingBehind() throws Exception {
    startDaemons("limit_endpoints 64", "limit_regions 64", "limit_handles 64");
    Program server = serve(far, Cycles.class, "serve", FAR);

    run(near, Cycles.class, "use", FAR).exits(0);

    server.exits(0);
  }

  @Test
  void whatCannotWorkIsAnExceptionWithItsCause() throws Exception {
    startDaemons();
    Listener refuser = closeLater(open(far).listen(Station.PORT));
    Program program = run(near, Mishaps.class, "refused", FAR);
    refuser.awaitRequest(PATIENCE).orElseThrow().reject(EMPTY);

    assertThat(program.exits(0).out().lines())
        .satisfiesExactly(
            line -> assertThat(line).startsWith("connect:").contains("reject"),
            line -> assertThat(line).startsWith("connect:").contains("listen"),
            line -> assertThat(line).contains("127.0.68.3", "own address is not dialable", NEAR),
            line -> assertThat(line).startsWith("resolveAddr:").contains("resolves"),
            line -> assertThat(line).startsWith("postSend:").contains("atomics"),
            line -> assertThat(line).startsWith("expPrefetchMr:").contains("not support"));
  }

  @Test
  void aSendFromATruncatedFileFailsAndTheDeviceGoesOn() throws Exception {
    startDaemons();
    Adapter peer = open(far);
    Listener listener = peer.listen(Station.PORT);
    Program program = run(near, Mishaps.class, "truncated", FAR);
    Endpoint first = listener.accept(PATIENCE);
    first.postReceive(0, peer.allocate(8), 0, 8);

    assertThat(seen(first).next().status()).isEqualTo(Status.FLUSHED);
    listener.accept(PATIENCE);
    assertThat(program.exits(0).out()).startsWith("postSend:").contains("cannot be read");
  }

  @Test
  void withNoDaemonTheFirstCallSaysSo() throws Exception {
    Host absent = closeLater(Host.configured());

    assertThat(run(absent, Mishaps.class, "unattached", FAR).exits(0).out())
        .startsWith("createEventChannel:")
        .contains(absent.socket.toString());
  }

  @ParameterizedTest(name = "its own daemon goes: {0}")
  @ValueSource(booleans = {false, true})
  void theDeathOfThePeerOrTheDaemonFlushesAndThenFailsSends(boolean ownDaemon) throws Exception {
    startDaemons();
    Program server = serve(far, Mishaps.class, "idle", FAR);
    Program program = run(near, Mishaps.class, "abandoned", FAR);
    program.awaitErr("connected");

    if (ownDaemon) {
      near.embedAgain();
    } else {
      server.signal("KILL");
    }

    assertThat(program.exits(0).out())
        .startsWith("postSend:")
        .contains(ownDaemon ? "daemon" : "program");
  }
}
