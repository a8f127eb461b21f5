package io.mpxyd.disni;

import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.SVCRegMr;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A prepared regMr. Programs ask for its result after they have freed it. */
final class RegisterCall extends SVCRegMr {
  private final Domain domain;
  private final ByteBuffer buffer;
  private final int access;
  private @Nullable Registration made;
  private boolean valid = true;

  RegisterCall(Domain domain, ByteBuffer buffer, int access) {
    this.domain = domain;
    this.buffer = buffer;
    this.access = access;
  }

  @Override
  public SVCRegMr execute() throws IOException {
    Calls.requireOpen("regMr", "protection domain", domain.isOpen());
    if ((access & IbvMr.IBV_ACCESS_ON_DEMAND) != 0) {
      throw Calls.unsupported("regMr", "on-demand paging");
    }
    made = Calls.get("regMr", () -> domain.register(buffer, access));
    return this;
  }

  @Override
  public @Nullable IbvMr getMr() {
    return made;
  }

  @Override
  public boolean isValid() {
    return valid;
  }

  @Override
  public SVCRegMr free() {
    valid = false;
    return this;
  }
}
