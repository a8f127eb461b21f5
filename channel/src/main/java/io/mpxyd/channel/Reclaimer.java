package io.mpxyd.channel;

import static io.mpxyd.channel.Libc.C;

import java.lang.management.ManagementFactory;
import java.lang.ref.Cleaner;
import java.lang.ref.PhantomReference;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.management.JMException;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;

/**
 * Unmaps a client's memory once no view of it is reachable: any sooner, a stale view would crash
 * the JVM or reach a newer region. Only a collection can tell. It does not see address space, so
 * where that is limited we ask for one.
 */
final class Reclaimer {
  /** The most that retired memory may hold, as a part of the address space that is left. */
  private static final int SHARE = 8;

  /** Well below the kernel's default for all mappings. */
  private static final int MOST_RETIRED = 4096;

  private record Mapping(long address, long size, List<PhantomReference<ByteBuffer>> windows) {}

  private static final Set<Mapping> MAPPINGS = ConcurrentHashMap.newKeySet();

  private static @Nullable Cleaner cleaner;

  // These count from the last collection that we asked for.
  private static long retiredBytes;
  private static int retired;

  private Reclaimer() {}

  /** Every slice keeps its window alive. */
  static synchronized void watch(Memory memory) {
    List<ByteBuffer> windows = memory.windows();
    Mapping mapping =
        new Mapping(
            memory.address(),
            memory.size(),
            windows.stream().map(window -> new PhantomReference<>(window, null)).toList());
    MAPPINGS.add(mapping);
    try {
      cleaner = cleaner != null ? cleaner : Cleaner.create();
    } catch (OutOfMemoryError noThread) {
      return; // It is left to our own collections.
    }
    for (ByteBuffer window : windows) {
      cleaner.register(window, () -> unmapIfUnreachable(mapping));
    }
  }

  static synchronized void countRetired(long bytes) {
    retiredBytes += bytes;
    retired++;
  }

  /** Collects if retired memory holds much of a limited address space. */
  static synchronized void relieve() {
    long left = AddressSpace.left(ResourceLimit.ADDRESS_SPACE);
    boolean limited =
        left != ResourceLimit.NONE || ResourceLimit.DATA.value() != ResourceLimit.NONE;
    if (limited && retired > 0 && (retiredBytes > left / SHARE || retired >= MOST_RETIRED)) {
      collect();
    }
  }

  /** Returns whether there was anything that it might have freed. */
  static synchronized boolean collect() {
    if (MAPPINGS.isEmpty()) {
      return false;
    }
    retiredBytes = 0;
    retired = 0;
    WeakReference<Object> witness = new WeakReference<>(new Object());
    System.gc();
    if (!witness.refersTo(null)) {
      try {
        Diagnostics.collect();
      } catch (LinkageError noManagement) {
        // This runtime has no other way to ask.
      }
    }
    MAPPINGS.forEach(Reclaimer::unmapIfUnreachable);
    return true;
  }

  /** Under the lock, so that all that the cleaner has begun is done when a collection returns. */
  private static synchronized void unmapIfUnreachable(Mapping mapping) {
    if (mapping.windows().stream().allMatch(window -> window.refersTo(null))
        && MAPPINGS.remove(mapping)) {
      C.munmap(mapping.address(), mapping.size());
    }
  }

  /** What jcmd's GC.run does, which -XX:+DisableExplicitGC leaves working. */
  private static final class Diagnostics {
    static void collect() {
      try {
        ManagementFactory.getPlatformMBeanServer()
            .invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"), "gcRun", null, null);
      } catch (JMException absent) {
        // Nor has this one.
      }
    }
  }
}
