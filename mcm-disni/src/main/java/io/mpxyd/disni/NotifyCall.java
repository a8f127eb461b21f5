package io.mpxyd.disni;

import com.ibm.disni.verbs.SVCReqNotify;
import java.io.IOException;

/** A prepared request for one notification. */
final class NotifyCall extends SVCReqNotify {
  private final Completions queue;
  private boolean valid = true;

  NotifyCall(Completions queue) {
    this.queue = queue;
  }

  @Override
  public SVCReqNotify execute() throws IOException {
    Calls.requireOpen("reqNotification", "completion queue", queue.isOpen());
    queue.arm();
    return this;
  }

  @Override
  public boolean isValid() {
    return valid;
  }

  @Override
  public SVCReqNotify free() {
    valid = false;
    return this;
  }
}
