package com.ibm.disni.util;

import io.mpxyd.disni.agent.Agent;

/** The agent puts this in place of DiSNI's class, which needs DiSNI's native library. */
public final class NativeAffinity {
  private NativeAffinity() {}

  public static void setAffinity(long affinity) {
    if (affinity > 0) {
      Agent.services().setAffinity(affinity);
    }
  }

  public static long getAffinity() {
    return Agent.services().affinity();
  }
}
