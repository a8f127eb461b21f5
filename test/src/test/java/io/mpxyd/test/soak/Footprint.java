package io.mpxyd.test.soak;

import io.mpxyd.test.system.Holdings;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** What a daemon holds. The heap is its live objects after a full collection. */
public record Footprint(long descriptors, long mappings, long heapBytes) {
  /** Pools and tables keep the size of their busiest moment. */
  private static final long HEAP_SLACK_BYTES = 1 << 20;

  public static Footprint of(long pid) throws IOException, InterruptedException {
    Path jcmd = Path.of(System.getProperty("java.home"), "bin/jcmd");
    try (Program histogram = Program.start(jcmd, pid, "GC.class_histogram")) {
      List<String> lines = histogram.exits(0).out().lines().toList();
      String[] total = lines.get(lines.size() - 1).split(" +");
      Holdings held = Holdings.of(pid);
      return new Footprint(held.descriptors(), held.sharedMappings(), Long.parseLong(total[2]));
    }
  }

  public boolean exceeds(Footprint before) {
    return descriptors > before.descriptors
        || mappings > before.mappings
        || heapBytes > before.heapBytes + HEAP_SLACK_BYTES;
  }

  @Override
  public String toString() {
    return "%d descriptors, %d shared mappings, %,d KiB of heap"
        .formatted(descriptors, mappings, heapBytes >> 10);
  }
}
