package io.mpxyd.disni.agent;

/** What the agent asks of the classes that it has loaded privately. */
public interface Services {
  /** Makes the provider DiSNI's own. It does not attach to the daemon yet. */
  void install() throws ReflectiveOperationException;

  /** Binds the calling thread to those cores, if it may use any of them. */
  void setAffinity(long cores);

  long affinity();
}
