package io.mpxyd.disni;

import com.ibm.disni.verbs.RdmaCm;
import com.ibm.disni.verbs.RdmaProvider;
import com.ibm.disni.verbs.RdmaVerbs;

/** What DiSNI gets its connection manager and its verbs from. */
final class ProxyProvider extends RdmaProvider {
  /** That of the native library which DiSNI 2.1 expects. */
  private static final int VERSION = 32;

  private final RdmaCm cm = new ProxyCm();
  private final RdmaVerbs verbs = new ProxyVerbs();

  @Override
  public RdmaCm openCm() {
    return cm;
  }

  @Override
  public RdmaVerbs openVerbs() {
    return verbs;
  }

  @Override
  public int getVersion() {
    return VERSION;
  }
}
