package io.mpxyd.daemon.proxy.wire;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.fabric.Inflow;
import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.fabric.Outflow;
import io.mpxyd.daemon.fabric.Run;
import io.mpxyd.daemon.fabric.WorkConnection;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.Wr;
import java.nio.ByteBuffer;

/** As {@link RunFrames}, for a run of READs' results, which are ordinary WC frames. */
final class ResultFrames {
  final Run run = new Run();
  private final Wc wc = new Wc();
  private final Spans target = new Spans(Limits.MAX_SPANS);

  void write(Outflow link) {
    ByteBuffer buffer = link.buffer();
    int connection = link.connection();
    int at = link.position();
    for (int i = 0; i < run.count; i++) {
      int length = run.lengths[i];
      long offset = run.offsets[i];
      at =
          LinkFrames.putResult(
              buffer, at, connection, run.slot + i, run.tail + i, run.credits, length);
      buffer.put(at, run.memory(i).window(offset), Memory.index(offset), length);
      at += length;
    }
    link.advanceTo(at);
  }

  /** Makes a run of that WC and of any like it that follow. False unless its data has all come. */
  boolean read(Inflow link, int connection, Wc first) {
    if (!first.isPlainResult() || first.length > link.available()) {
      return false;
    }
    ByteBuffer buffer = link.buffer();
    Memory memory = link.memory();
    run.slot = first.slot;
    run.tail = first.wrTail;
    run.credits = first.credits;
    run.clear();
    run.addResult(memory, link.position(), first.length);
    link.skip(first.length);
    int at = link.position();
    int end = at + link.available();
    while (run.count < Wr.MAX_RUN && end - at > LinkFrames.RESULT_BYTES) {
      int length =
          LinkFrames.resultLength(
              buffer, at, connection, run.slot + run.count, run.tail + run.count, run.credits);
      int dataAt = at + LinkFrames.RESULT_BYTES;
      if (length <= 0 || length > end - dataAt) {
        break;
      }
      run.addResult(memory, dataAt, length);
      at = dataAt + length;
    }
    link.skipFrames(at - link.position());
    return true;
  }

  /** What the sender does not take in bulk goes to it one by one. */
  void deliver(WorkConnection.Sender sender) {
    for (int i = 0; i < run.count; ) {
      int taken = sender.onResults(run, i);
      if (taken == 0) {
        run.describe(i, wc);
        Landing landing = sender.onWc(wc, target);
        if (landing != null) {
          target.fill(run.memory(i), run.offsets[i], run.lengths[i]);
          landing.landed();
        }
      }
      i += Math.max(1, taken);
    }
  }
}
