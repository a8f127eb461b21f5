package io.mpxyd.test.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.fabric.tcp.LinkSizes;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.test.sim.core.Clock;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A path that passes every handshake, and no long frame. */
class ScriptedBlackHoleTest extends ScriptTestBase {
  private static final long TIMEOUT = Plan.FABRIC_TIMEOUT_MS * Clock.MILLISECOND;

  @ParameterizedTest
  @ValueSource(ints = {Opcode.SEND, Opcode.WRITE, Opcode.READ})
  void connectionsBreakSoonAfterTheTimeOutAndTheMtuIsBlamed(int opcode) {
    connectAcrossIt(opcode);

    world.runFor(TIMEOUT * 9 / 10);
    assertThat(conversation.sides()).allMatch(side -> side.cause == null);
    world.runFor(TIMEOUT / 2);

    assertThat(conversation.sides()).allMatch(side -> side.cause == Cause.LINK_LOST);
    assertThat(errors()).anyMatch(text -> text.contains("MTU"));
    world.network.longestFrameBytes = Integer.MAX_VALUE;
  }

  @Test
  void aPathThatIsMendedInTimeBreaksNothing() {
    connectAcrossIt(Opcode.WRITE);
    world.runFor(TIMEOUT / 2);

    world.network.longestFrameBytes = Integer.MAX_VALUE;
    world.runFor(2 * TIMEOUT);

    assertThat(conversation.to.host.count(Counter.LINKS_OPENED)).isGreaterThan(2);
    assertThat(conversation.sides()).noneMatch(side -> side.cause == Cause.LINK_LOST);
  }

  private void connectAcrossIt(int opcode) {
    world.plan.opcodes = new int[] {opcode};
    world.plan.messageBytes = 2000;
    world.plan.linkSizes = () -> new LinkSizes(8192, 8192, 40);
    daemons(settings(4, 8, 2000), settings(16, 2, 2000));
    world.network.longestFrameBytes = 300;
    connect();
    world.network.markTroubled(conversation.from.host, conversation.to.host);
    world.chaos.allowTime();
  }

  private Stream<String> errors() {
    return world.hosts.stream()
        .flatMap(host -> host.engine().errors().entries().stream())
        .map(ErrorLog.Entry::text);
  }
}
