package io.mpxyd.test.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.cm.CmConnection;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.test.sim.core.Clock;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Connections whose CM messages are lost, late or repeated, and whose rings are unequal. */
class ScriptedConnectionTest extends ScriptTestBase {
  @Test
  void dataThatOvertakesTheRtuIsHeldAndThenDelivered() {
    script(message -> message.op() == CmOp.RTU ? List.of(5 * Clock.MILLISECOND) : Network.AT_ONCE);
    connect();
    world.runFor(4 * Clock.MILLISECOND);
    assertThat(world.coverage.of(Sight.DATA_BEFORE_RTU)).isOne();
    assertThat(conversation.acceptor.established).isFalse();
    assertThat(conversation.acceptor.received).isZero();
    assertThat(conversation.requester.sends.count(Posted.Fate.DONE)).isZero();

    cluster.settle();
    assertAllSucceeded(20);
  }

  @ParameterizedTest
  @EnumSource(names = {"REQ", "REP", "RTU", "DREQ", "DREP"})
  void losingOneMessageOnIdleDaemonsStillGivesEachSideOneEventPerChange(CmOp op) {
    requests(0);
    loseFirst(op);
    connect();
    cluster.settle();
    conversation.requester.close(Plan.AMPLE_MS);
    // Less than a heartbeat, so only the retry's own timer can have woken the daemon.
    world.runFor((CmConnection.DREQ_TIMEOUT_MS + 10) * Clock.MILLISECOND);

    assertThat(all(op)).hasSize(2);
    assertThat(conversation.sides())
        .hasSize(2)
        .allMatch(side -> side.established && side.cause == Cause.CLOSED && side.isOver());
    assertThat(world.hosts).allMatch(host -> host.engine().connections().connectionCount() == 0);
  }

  @Test
  void aDreqIsRepeatedForAsLongAsTheLinkMayBeAway() {
    world.plan.fabricTimeoutMs = 120_000;
    requests(0);
    connect();
    cluster.settle();
    loseEvery(CmOp.DREQ);
    conversation.requester.close(0);
    world.runFor(110 * Clock.SECOND);
    script(message -> Network.AT_ONCE);
    world.runFor(20 * Clock.SECOND);

    assertThat(conversation.acceptor.cause).isEqualTo(Cause.ABORTED);
  }

  @Test
  void aDeviceThatBreaksDownEndsItsConnectionsAndNotTheDaemon() {
    world.plan.verbs = true;
    connect();
    cluster.settle();
    world.network.markTroubled(conversation.from.host, conversation.to.host);

    conversation.from.host.device().breakDown();
    world.runFor(Clock.SECOND);

    assertThat(conversation.requester.cause).isEqualTo(Cause.LINK_LOST);
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 10, 500})
  void aRepeatedReqRaisesOneRequestHoweverLateItComes(long delayMs) {
    List<Long> twice = List.of(0L, delayMs * Clock.MILLISECOND);
    script(message -> message.op() == CmOp.REQ ? twice : Network.AT_ONCE);
    connect();
    world.runFor(100 * Clock.MILLISECOND);
    assertAllSucceeded(20);
    cluster.closeAll();

    assertThat(conversation.to.host.count(Counter.MCM_CM_REQ_IN)).isEqualTo(2);
    assertThat(conversation.to.host.count(Counter.MCM_QP_CREATE)).isOne();
    assertThat(all(CmOp.REP)).hasSize(1);
  }

  @Test
  void aReqRepeatedAfterARejectIsRejectedAgainInTheSameWords() {
    loseFirst(CmOp.REJ_USER);
    connect();
    conversation.rejected = true;
    cluster.settle();

    assertThat(all(CmOp.REQ)).hasSize(2);
    assertThat(all(CmOp.REJ_USER)).hasSize(2).containsOnly(all(CmOp.REJ_USER).get(0));
    assertThat(conversation.requester.cause).isEqualTo(Cause.REJECTED);
  }

  @Test
  void aReqThatItsWithdrawalHasOvertakenRaisesNothing() {
    script(message -> message.op() == CmOp.REQ ? List.of(20 * Clock.MILLISECOND) : Network.AT_ONCE);
    connect();
    world.runFor(5 * Clock.MILLISECOND);
    conversation.requester.close(0);
    cluster.settle();

    assertThat(conversation.to.host.count(Counter.MCM_CM_REQ_IN)).isOne();
    assertThat(conversation.acceptor).isNull();
  }

  @Test
  void anEndedConnectionFreesItsOwnPortButNotTheListeners() {
    connect();
    cluster.settle();
    cluster.closeAll();
    conversation = new Conversation(conversation.from, conversation.to);
    cluster.settle();

    assertAllSucceeded(20);
    assertThat(all(CmOp.REQ).get(1).source().port())
        .isEqualTo(all(CmOp.REQ).get(0).source().port());
  }

  @Test
  void peersTakeTurnsAtASharedReceiveQueueThatRunsDry() {
    world.plan.opcodes = new int[] {Opcode.SEND};
    world.plan.sendDepths = new int[] {64};
    world.plan.receiveDepths = new int[] {1};
    world.plan.sharingOdds = 1;
    world.plan.latencyNanos = Clock.MICROSECOND;
    world.plan.thinkNanos = Clock.MILLISECOND;
    requests(60);
    connect();
    for (int i = 0; i < 5; i++) {
      new Conversation(conversation.from, conversation.to);
    }
    // No peer gets a head start.
    conversation.to.sharedReceives().withheld = true;
    world.runFor(100 * Clock.MILLISECOND);
    conversation.to.sharedReceives().withheld = false;
    conversation.to.wake();
    while (received().noneMatch(count -> count == 60) && world.clock.now() < Clock.SECOND) {
      world.runFor(100 * Clock.MICROSECOND);
    }

    assertThat(received()).hasSize(6).contains(60).allMatch(count -> count >= 58);
  }

  @Test
  void aRepeatedDreqGetsItsOwnDrep() {
    List<Long> twice = List.of(0L, 10 * Clock.MILLISECOND);
    script(message -> message.op() == CmOp.DREQ ? twice : Network.AT_ONCE);
    connect();
    cluster.settle();
    conversation.acceptor.close(Plan.AMPLE_MS);
    cluster.settle();

    assertThat(all(CmOp.DREQ)).hasSize(1);
    assertThat(all(CmOp.DREP)).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({"REP, REJ_CM, WITHDRAWN", "RTU, DREQ, ABORTED"})
  void aRejOrADreqInPlaceOfTheRtuEstablishesNothing(CmOp lost, CmOp instead, Cause cause) {
    loseEvery(lost);
    connect();
    world.runFor(5 * Clock.MILLISECOND);
    conversation.requester.close(0);
    cluster.settle();

    assertThat(all(instead)).hasSize(1);
    assertThat(conversation.acceptor.established).isFalse();
    assertThat(conversation.acceptor.cause).isEqualTo(cause);
    assertThat(conversation.sides()).allMatch(side -> side.sends.count(Posted.Fate.DONE) == 0);
  }

  @Test
  void exhaustedRepsGiveOneTimeOutAndThenSilence() {
    loseEvery(CmOp.RTU);
    connect();
    conversation.mayTimeOut = true;
    world.runFor(100 * Clock.SECOND);

    assertThat(sent.stream().map(CmMessage::op).filter(op -> op != CmOp.RTU))
        .containsExactly(CmOp.REQ, CmOp.REP, CmOp.REP, CmOp.REP, CmOp.DREQ, CmOp.DREP);
    assertThat(conversation.acceptor.established).isFalse();
    assertThat(conversation.sides()).allMatch(side -> side.cause == Cause.TIMED_OUT);
    assertThat(conversation.to.host.count(Counter.MCM_CM_TIMEOUT_EVENT)).isOne();
  }

  @ParameterizedTest
  @CsvSource({"2, 64, 32, 4", "64, 2, 2, 32", "2, 2, 128, 128"})
  void unequalRingsEachWrapAtTheEndThatTheirOwnerAdvertised(int tx0, int rx0, int tx1, int rx1) {
    requests(60);
    daemons(settings(tx0, rx0, 8), settings(tx1, rx1, 8));
    List<List<Integer>> slots = watchSlots();
    connect();
    cluster.settle();

    assertAllSucceeded(60);
    assertThat(slots).allMatch(used -> Collections.frequency(used, 0) >= 3);
    assertThat(slots).map(Collections::max).containsExactly(rx1 - 1, rx0 - 1);
  }

  @Test
  @Tag("slow")
  void ringsOf65536SlotsSurviveTheExchangeAndWrap() {
    world.plan.messageBytes = 2500;
    world.plan.socketBytes = 1 << 16;
    requests(100);
    daemons(settings(65536, 65536, 1), settings(65536, 65536, 1));
    List<List<Integer>> slots = watchSlots();
    connect();
    cluster.settle();

    assertAllSucceeded(100);
    assertThat(List.of(all(CmOp.REQ).get(0).rings(), all(CmOp.REP).get(0).rings()))
        .containsOnly(new CmMessage.Rings(65535, 65535));
    assertThat(slots).allMatch(used -> used.contains(65535) && used.contains(0));
  }

  /** The slots of the WRs that each daemon sends. */
  private List<List<Integer>> watchSlots() {
    List<List<Integer>> slots = List.of(new ArrayList<>(), new ArrayList<>());
    world.network.wrWatcher = (sender, slot) -> slots.get(world.hosts.indexOf(sender)).add(slot);
    return slots;
  }

  private IntStream received() {
    return world.conversations.stream()
        .mapToInt(each -> each.acceptor == null ? 0 : each.acceptor.received);
  }

  private void assertAllSucceeded(int eachWay) {
    assertThat(conversation.sides())
        .map(side -> side.sends.count(Posted.Fate.DONE))
        .containsExactly((long) eachWay, (long) eachWay);
  }
}
