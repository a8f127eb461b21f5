package io.mpxyd.daemon.stream;

import io.mpxyd.daemon.fabric.Frames;
import io.mpxyd.daemon.fabric.Inflow;
import io.mpxyd.daemon.fabric.LaterCopy;
import io.mpxyd.daemon.fabric.Outflow;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.proxy.pair.PairState;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.link.StreamFrame;
import io.mpxyd.protocol.mcm.ImmediateWord;

/** Turns a stream's bytes and answers into a link's frames, and back. */
final class StreamFrames implements Frames {
  /** The reader sees nothing of a frame until all of it has landed. */
  private static final int LONGEST_BYTES = 256 << 10;

  /** Until then nothing is answered, so no peer takes for delivered what no program will read. */
  boolean established;

  private final PairState pair;
  private final Outbound out;
  private final Inbound in;
  private final StreamFrame frame = new StreamFrame();
  private final Spans payload = new Spans(2);

  StreamFrames(PairState pair, Outbound out, Inbound in) {
    this.pair = pair;
    this.out = out;
    this.in = in;
  }

  @Override
  public boolean write(Outflow link) {
    while (established && pair.failure == null) {
      if (!link.hasRoom()) {
        return true;
      }
      int allowed = out.due() == 0 ? 0 : Math.min(out.due(), pair.room());
      int most = link.budgetBytes() > 0 ? Math.min(link.pieceBytes(), LONGEST_BYTES) : 0;
      int count = Math.min(allowed, most);
      if (count > 0 || out.endsAfter(0)) {
        link.countWork();
      } else if (!in.owesAnswer()) {
        return allowed > 0;
      }
      out.fill(frame, count, payload);
      in.answer(frame);
      link.advanceTo(frame.put(link.buffer(), link.position(), link.connection()));
      link.addPayload(payload, false);
    }
    return false;
  }

  @Override
  public void onHeader(Inflow link, int at) {
    if (ImmediateWord.type(link.buffer().getInt(at)) != LinkFrames.STREAM) {
      throw new ProtocolViolation("a frame is not of its connection's kind");
    }
    frame.get(link.buffer(), at);
    if (pair.failure == null) {
      out.onAnswer(frame.placed, frame.room);
    }
    if (frame.length > 0 || frame.ends) {
      in.onFrame(link, frame);
    }
  }

  @Override
  public boolean owesResults() {
    return false;
  }

  @Override
  public boolean writeResults(Outflow link) {
    return false;
  }

  @Override
  public int deliverTo(Frames other, int budgetBytes, LaterCopy later) {
    return 0;
  }
}
