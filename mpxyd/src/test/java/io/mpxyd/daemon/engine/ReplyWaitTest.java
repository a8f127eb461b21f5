package io.mpxyd.daemon.engine;

import static io.mpxyd.daemon.engine.ReplyWait.LONGEST_NANOS;
import static io.mpxyd.daemon.engine.ReplyWait.ROUND;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ReplyWaitTest {
  private static final long QUICK_NANOS = 10_000;

  private final ReplyWait wait = new ReplyWait();
  private long now;

  @Test
  void whereQuickRepliesKeepFollowingItYieldsInOneWaitOfARound() {
    assertThat(keptIn(ROUND, QUICK_NANOS)).isZero();

    assertThat(keptIn(10 * ROUND, QUICK_NANOS)).isEqualTo(10 * (ROUND - 1));
    assertThat(wait.keepsCore(now)).as("once the reply has come").isFalse();
  }

  @Test
  void whereRepliesAreSlowItAlwaysYields() {
    assertThat(keptIn(10 * ROUND, LONGEST_NANOS)).isZero();
  }

  @Test
  void aReplyThatIsLateEndsTheWaitAndTheHabit() {
    keptIn(ROUND + 1, QUICK_NANOS);
    wait.onTurn(true, false, now);

    assertThat(wait.keepsCore(now + LONGEST_NANOS - 1)).isTrue();
    now += LONGEST_NANOS;
    assertThat(wait.keepsCore(now)).isFalse();
    wait.onTurn(false, true, now);
    assertThat(keptIn(ROUND, QUICK_NANOS)).isZero();
  }

  @Test
  void aClientThatSendsMoreWithoutAReplyGetsTheCore() {
    keptIn(2 * ROUND, QUICK_NANOS);

    wait.onTurn(true, false, now);

    assertThat(keptIn(ROUND, QUICK_NANOS)).isZero();
  }

  private int keptIn(int exchanges, long replyNanos) {
    int kept = 0;
    for (int i = 0; i < exchanges; i++) {
      wait.onTurn(true, false, now);
      kept += wait.keepsCore(now) ? 1 : 0;
      now += replyNanos;
      wait.onTurn(false, true, now);
    }
    return kept;
  }
}
