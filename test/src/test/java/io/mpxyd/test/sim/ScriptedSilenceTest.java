package io.mpxyd.test.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.test.sim.core.Clock;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Connections whose other end falls silent while they are being made. */
class ScriptedSilenceTest extends ScriptTestBase {
  private final List<String> story = new ArrayList<>();

  @BeforeEach
  void listen() {
    world.trace = story::add;
    requests(0);
  }

  @ParameterizedTest(name = "on verbs: {0}")
  @ValueSource(booleans = {false, true})
  void anAcceptWhoseDiallerFallsSilentEndsSoonAfterTheFabricsTimeOut(boolean verbs) {
    world.plan.verbs = verbs;
    daemons(ProxySettings.DEFAULTS, ProxySettings.DEFAULTS);
    loseEvery(CmOp.RTU);
    connect();
    conversation.mayTimeOut = true;

    world.runFor(Plan.FABRIC_TIMEOUT_MS * Clock.MILLISECOND);
    assertThat(conversation.acceptor.cause).isNull();
    world.runFor(3 * Clock.SECOND);

    assertThat(conversation.acceptor.cause).isEqualTo(Cause.TIMED_OUT);
    assertThat(endings()).contains("the requester fell silent");
  }

  @ParameterizedTest(name = "on verbs: {0}")
  @ValueSource(booleans = {false, true})
  void aDialThatNoDaemonAnswersIsNotBlamedOnTheListener(boolean verbs) {
    world.plan.verbs = verbs;
    ProxySettings hasty = new ProxySettings(4, 4, 64, 200, 200, /* retryCount= */ 3, false);
    daemons(hasty, hasty);
    connect();
    cluster.settle();
    cluster.closeAll();
    story.clear();
    if (verbs) {
      world.network.rdma().cut = (from, to) -> true;
    } else {
      world.network.markTroubled(conversation.from.host, conversation.to.host);
      conversation.from.host.streams.forEach(SimStream::silence);
    }

    conversation = new Conversation(conversation.from, conversation.to);
    conversation.mayTimeOut = true;
    world.runFor(2 * Clock.SECOND);
    world.network.rdma().cut = (from, to) -> false;

    assertThat(conversation.requester.cause).isEqualTo(Cause.TIMED_OUT);
    assertThat(endings()).contains("daemon did not answer").doesNotContain("listening", "accept");
  }

  private String endings() {
    return story.stream().filter(line -> line.contains("has ended:")).toList().toString();
  }
}
