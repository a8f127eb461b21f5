package io.mpxyd.test.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.test.sim.core.Clock;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A limit and a drain, with the model's checks of every request. */
class ScriptedAdministratorTest extends ScriptTestBase {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void noTimeOutFiresHoweverLongTheLimitDelaysAClose(boolean verbs) {
    world.plan.verbs = verbs;
    world.plan.messageBytes = 5000;
    world.plan.sendDepths = new int[] {32};
    world.chaos.allowTime();
    connect();
    Administrator.limit(conversation.from.host, 1024, 1024);
    world.runFor(100 * Clock.MILLISECOND);

    conversation.requester.close(1);
    cluster.settle();

    assertThat(world.clock.now()).isGreaterThan(2L * Plan.FABRIC_TIMEOUT_MS * Clock.MILLISECOND);
    assertThat(conversation.requester.cause).isEqualTo(Cause.CLOSED);
    assertThat(conversation.requester.sends.count(Posted.Fate.DONE)).isEqualTo(20);
    assertThat(conversation.from.closesDelayed).isPositive();
  }

  @Test
  void aCloseThatWaitsForAReceiveStillTimesOutUnderALimit() {
    world.plan.messageBytes = 2000;
    world.plan.opcodes = new int[] {Opcode.SEND};
    world.plan.sharingOdds = Integer.MAX_VALUE;
    world.plan.receiveDepths = new int[] {1};
    world.plan.sendDepths = new int[] {32};
    connect();
    Administrator.limit(conversation.from.host, 1024, 1024);
    world.runFor(100 * Clock.MILLISECOND);
    Objects.requireNonNull(conversation.acceptor).receives.withheld = true;

    conversation.requester.closedInHaste = true;
    conversation.requester.close(1);
    world.runFor(15 * Clock.SECOND);

    assertThat(conversation.from.closesDelayed).isPositive();
    assertThat(conversation.requester.cause).isEqualTo(Cause.CLOSE_TIMED_OUT);
  }

  @Test
  void aDrainRefusesNewConnectionsAndKeepsThoseThatStand() {
    connect();
    cluster.settle();
    Administrator.drain(conversation.to.host, true);

    Conversation refused = new Conversation(conversation.from, conversation.to);
    refused.meetsDrain = true;
    cluster.settle();
    Administrator.drain(conversation.to.host, false);
    Conversation later = new Conversation(conversation.from, conversation.to);
    cluster.settle();

    assertThat(refused.requester.cause).isEqualTo(Cause.DRAINING);
    assertThat(conversation.isAtRest()).isTrue();
    assertThat(later.isAtRest()).isTrue();
  }
}
