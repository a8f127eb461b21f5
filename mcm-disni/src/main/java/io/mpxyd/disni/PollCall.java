package io.mpxyd.disni;

import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.SVCPollCq;
import java.io.IOException;

/** A prepared poll. */
final class PollCall extends SVCPollCq {
  private final Completions queue;
  private final IbvWC[] entries;
  private final int most;
  private int polled;
  private boolean valid = true;

  PollCall(Completions queue, IbvWC[] entries, int most) {
    this.queue = queue;
    this.entries = entries;
    this.most = most;
  }

  @Override
  public SVCPollCq execute() throws IOException {
    Calls.requireOpen("poll", "completion queue", queue.isOpen());
    polled = queue.pollInto(entries, most);
    return this;
  }

  @Override
  public int getPolls() {
    return polled;
  }

  @Override
  public boolean isValid() {
    return valid;
  }

  @Override
  public SVCPollCq free() {
    valid = false;
    return this;
  }
}
