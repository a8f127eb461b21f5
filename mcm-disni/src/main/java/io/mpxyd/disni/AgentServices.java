package io.mpxyd.disni;

import com.ibm.disni.verbs.RdmaProvider;
import io.mpxyd.disni.agent.Services;
import java.lang.reflect.Field;
import jnr.ffi.LibraryLoader;

/** The agent's way in. */
public final class AgentServices implements Services {
  /** As many cores as the kernel can have. */
  private static final int MASK_WORDS = 128;

  /** Public for jnr-ffi. */
  public interface Scheduler {
    int sched_setaffinity(int thread, long bytes, long[] mask);

    int sched_getaffinity(int thread, long bytes, long[] mask);
  }

  /** Loaded when it is first used. */
  private static final class Native {
    static final Scheduler SCHEDULER = LibraryLoader.create(Scheduler.class).load("c");
  }

  public AgentServices() {}

  @Override
  public void install() throws ReflectiveOperationException {
    Field provider = RdmaProvider.class.getDeclaredField("provider");
    provider.setAccessible(true);
    provider.set(null, new ProxyProvider());
  }

  @Override
  public void setAffinity(long cores) {
    // As in DiSNI, a thread that may use none of them runs where it did.
    Native.SCHEDULER.sched_setaffinity(0, Long.BYTES, new long[] {cores});
  }

  @Override
  public long affinity() {
    long[] mask = new long[MASK_WORDS];
    Native.SCHEDULER.sched_getaffinity(0, (long) MASK_WORDS * Long.BYTES, mask);
    return mask[0];
  }
}
