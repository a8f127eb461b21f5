package io.mpxyd.daemon.proxy.in;

import io.mpxyd.daemon.proxy.pair.PairState;
import io.mpxyd.daemon.time.Timers;

/**
 * The peer ends the connection once it has a refusal, and so every result before it. One that is
 * still taking those results is given more time; any other is not waited for.
 */
final class RefusalWait {
  private final Answers answers;
  private final long timeoutMs;
  private final Runnable giveUp;
  private final Timers.Timer deadline;
  private long answered;

  RefusalWait(PairState pair, Answers answers, long timeoutMs, Runnable giveUp) {
    this.answers = answers;
    this.timeoutMs = timeoutMs;
    this.giveUp = giveUp;
    deadline = pair.timers.create(this::onDeadline);
    start();
  }

  void cancel() {
    deadline.cancel();
  }

  private void start() {
    answered = answers.answered();
    deadline.startMs(timeoutMs);
  }

  private void onDeadline() {
    if (answers.answered() > answered) {
      start();
    } else {
      giveUp.run();
    }
  }
}
