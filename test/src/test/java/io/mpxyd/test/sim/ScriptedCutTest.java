package io.mpxyd.test.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.engine.Engine;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.test.sim.core.Clock;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Links cut at the moments that once went wrong. The model checks each run as well. */
class ScriptedCutTest extends ScriptTestBase {
  private static final long UNTIL_RESUMED = Plan.FABRIC_TIMEOUT_MS / 2 * Clock.MILLISECOND;

  /** After the resume it is owed again, and it comes while no WR is outstanding. */
  @Test
  void aRefusalThatIsLostInACutStillFailsItsRequestWithItsStatus() {
    world.chaos.force(Fault.BAD_KEY);
    cutAtFirst(wc -> wc.status != WcStatus.SUCCESS, Integer.MAX_VALUE);
    connectOneWay(Opcode.WRITE);
    world.runFor(UNTIL_RESUMED);

    assertThat(world.coverage.of(Sight.RESUMED)).isEqualTo(2);
    assertThat(conversation.requester.sends.sawError).isTrue();
    assertThat(conversation.sides()).allMatch(side -> side.cause == Cause.ACCESS_DENIED);
  }

  @Test
  void aReadThatHadPartlyLandedBeforeACutIsNotCalledUndelivered() {
    cutAtFirst(wc -> wc.has(Wc.DATA) && wc.length > 1, 1);
    connectOneWay(Opcode.READ);
    world.runFor(Clock.SECOND);
    conversation.acceptor.windows.forEach(conversation.acceptor::closeGrant);
    world.runFor(UNTIL_RESUMED);

    assertThat(world.coverage.of(Sight.RESUMED)).isEqualTo(2);
    assertThat(conversation.requester.cause).isEqualTo(Cause.ACCESS_DENIED);
    assertThat(conversation.requester.sends.count(Posted.Fate.UNKNOWN)).isOne();
  }

  /** One of the two decides which link to keep, and would refuse the other until its silence. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aLinkThatOnlyOneDaemonKnowsToBeCutIsSoonReplaced(int unaware) {
    connect();
    cluster.settle();
    Host host = world.hosts.get(unaware);
    for (SimStream stream : host.streams) {
      stream.silence();
      stream.resetOther();
    }
    world.runFor(Plan.FABRIC_TIMEOUT_MS / 5 * Clock.MILLISECOND);

    assertThat(host.count(Counter.LINKS_OPENED)).isEqualTo(2);
  }

  /** The listener's daemon has no connection with the peer left, yet must remember it. */
  @Test
  void aRequestWhoseRejectIsLostInACutIsNotOfferedAgain() {
    script(
        message -> {
          if (message.op() != CmOp.REJ_USER || all(CmOp.REJ_USER).size() > 1) {
            return Network.AT_ONCE;
          }
          world.hosts.forEach(host -> host.streams.forEach(SimStream::resetOther));
          return Network.LOST;
        });
    connect();
    conversation.rejected = true;
    cluster.settle();

    assertThat(conversation.to.host.count(Counter.LINKS_OPENED)).isEqualTo(2);
    assertThat(all(CmOp.REQ)).hasSize(2);
    assertThat(conversation.requester.cause).isEqualTo(Cause.REJECTED);
  }

  @Test
  void aRequestThatIsRepeatedAfterItsDaemonWasGivenUpIsNotOfferedAgain() {
    connect();
    conversation.rejected = true;
    cluster.settle();
    Host listeners = conversation.to.host;
    world.hosts.forEach(host -> host.streams.forEach(SimStream::resetOther));
    world.runFor(4 * UNTIL_RESUMED);
    assertThat(listeners.engine().fabrics().tcp().linkCount()).isZero();

    Engine daemon = listeners.engine();
    listeners.poke(
        () -> daemon.connections().onMessage(daemon.fabrics().tcp().local(), all(CmOp.REQ).get(0)));
    cluster.settle();

    assertThat(listeners.count(Counter.MCM_CM_ERR_REQ_DUP)).isOne();
  }

  @Test
  void aPeerThatNeverEndsAConnectionAfterARefusalIsWaitedForTwoTimeOuts() {
    world.chaos.force(Fault.BAD_KEY);
    loseEvery(CmOp.DREQ);
    connectOneWay(Opcode.WRITE);

    world.runFor(2L * Plan.FABRIC_TIMEOUT_MS * Clock.MILLISECOND);
    assertThat(conversation.requester.cause).isEqualTo(Cause.ACCESS_DENIED);
    assertThat(conversation.acceptor.cause).isNull();

    script(message -> Network.AT_ONCE);
    world.runFor(Clock.SECOND);
    assertThat(conversation.acceptor.cause).isEqualTo(Cause.ACCESS_DENIED);
  }

  private void cutAtFirst(Predicate<Wc> victim, int lostBytes) {
    world.network.wcRule =
        wc -> {
          if (!victim.test(wc)) {
            return 0;
          }
          world.network.wcRule = later -> 0;
          return lostBytes;
        };
  }

  /** Only the requester posts. */
  private void connectOneWay(int opcode) {
    world.plan.opcodes = new int[] {opcode};
    connect();
    requests(0);
  }
}
