package io.mpxyd.test.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.test.sim.core.Clock;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Ports and networks that are not as plain as they could be. */
class ScriptedDeviceTest extends ScriptTestBase {
  @BeforeEach
  void planLargeMessages() {
    world.plan.verbs = true;
    world.plan.portMtu = () -> 5;
    world.plan.messageBytes = 10_000;
    daemons(settings(8, 8, 10_000), settings(8, 8, 10_000));
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3, 4})
  void aSwitchWithASmallerMtuThanThePortsStillCarriesLargeMessages(int mtu) {
    world.plan.cableMtu = () -> mtu;
    connect();

    assertWorksOnVerbs();
  }

  @Test
  void aSwitchThatPassesOnlyTinyPacketsIsLeftForTcp() {
    world.plan.cableMtu = () -> 1;
    connect();

    assertWorksOnTcp();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aPortThatIsDownAtTheStartIsUsedOnceItComesUp(int late) {
    world.plan.portDownNanos = daemon -> daemon == late ? Clock.SECOND : 0;
    connect();
    cluster.settle();
    assertThat(all(CmOp.RTU)).hasSize(1);
    assertThat(world.coverage.of(Sight.VERBS_CONNECTION)).isZero();

    world.runFor(Clock.SECOND);
    conversation = new Conversation(conversation.from, conversation.to);
    cluster.settle();

    assertAllSucceeded();
    assertThat(world.coverage.of(Sight.VERBS_CONNECTION)).isOne();
  }

  private void assertWorksOnVerbs() {
    cluster.settle();
    assertAllSucceeded();
    assertThat(world.coverage.of(Sight.VERBS_CONNECTION)).isOne();
    assertThat(conversation.from.host.count(Counter.VERBS_FALLBACKS)).isZero();
  }

  private void assertWorksOnTcp() {
    cluster.settle();
    assertAllSucceeded();
    assertThat(conversation.from.host.count(Counter.VERBS_FALLBACKS)).isOne();
  }

  private void assertAllSucceeded() {
    assertThat(conversation.sides())
        .map(side -> side.sends.count(Posted.Fate.DONE))
        .containsExactly(20L, 20L);
  }
}
