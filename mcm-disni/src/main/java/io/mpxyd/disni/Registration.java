package io.mpxyd.disni;

import com.ibm.disni.verbs.IbvMr;
import io.mpxyd.provider.Region;
import java.io.IOException;

/** A registered buffer. */
final class Registration extends IbvMr {
  final Region region;
  final int key;

  private final Domain domain;

  Registration(Domain domain, Region region, int access, int key) throws IOException {
    super(domain.device, region.address(), (int) region.size(), access, key, key, key);
    this.domain = domain;
    this.region = region;
    this.key = key;
  }

  @Override
  public void close() {
    super.close();
    domain.forget(key, this);
    region.close();
  }
}
