package io.mpxyd.disni;

import com.ibm.disni.verbs.SVCDeregMr;
import java.io.IOException;

/** A prepared deregMr. */
final class DeregisterCall extends SVCDeregMr {
  private final Registration registration;
  private boolean valid = true;

  DeregisterCall(Registration registration) {
    this.registration = registration;
  }

  @Override
  public SVCDeregMr execute() throws IOException {
    Calls.run("deregMr", registration::close);
    return this;
  }

  @Override
  public boolean isValid() {
    return valid;
  }

  @Override
  public SVCDeregMr free() {
    valid = false;
    return this;
  }
}
