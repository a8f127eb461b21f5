package io.mpxyd.daemon.fabric.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.time.Timers;
import org.junit.jupiter.api.Test;

class AckDelayTest {
  private static final long REPLY_NANOS = 50_000;

  private final Timers timers =
      new Timers(
          fault -> {
            throw fault;
          });
  private final AckDelay delay = new AckDelay(timers);
  private int alone;
  private long waitedInVain;

  @Test
  void whereRepliesFollowAlmostNoneGoesAlone() {
    for (int i = 0; i < 10_000; i++) {
      exchange(false);
    }

    assertThat(alone).isEqualTo(16);
    assertThat(waitedInVain).isZero();
  }

  @Test
  void whereNoReplyFollowsNoneWaits() {
    for (int i = 0; i < 10_000; i++) {
      assertThat(delay.holds()).isFalse();
      delay.onWrite(true);
    }
  }

  @Test
  void whereTheReplyNeedsThemTheyWaitEverMoreRarelyAndNeverForLong() {
    for (int i = 0; i < 10_000; i++) {
      exchange(true);
    }

    assertThat(waitedInVain).isBetween(1_000_000L, 10_000_000L);
  }

  /** A message has come, and its reply follows. */
  private void exchange(boolean replyNeedsAcknowledgement) {
    boolean held = delay.holds();
    if (held && replyNeedsAcknowledgement) {
      waitedInVain += timers.nextDeadline() - timers.now();
      timers.advanceTo(timers.nextDeadline());
      held = delay.holds();
      assertThat(held).isFalse();
    }
    if (!held) {
      alone++;
      delay.onWrite(true);
    }
    timers.runDue();
    timers.advanceTo(timers.now() + REPLY_NANOS);
    delay.onWrite(false);
  }
}
