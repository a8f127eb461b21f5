package io.mpxyd.daemon.proxy.wire;

import io.mpxyd.daemon.fabric.Frames;
import io.mpxyd.daemon.fabric.Inflow;
import io.mpxyd.daemon.fabric.LaterCopy;
import io.mpxyd.daemon.fabric.Outflow;
import io.mpxyd.daemon.fabric.WorkConnection;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.link.RunFrame;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.Wr;
import java.nio.ByteBuffer;

/** Turns one queue pair's WRs and WCs into a link's frames, and back. */
public final class WorkFrames implements Frames {
  /** What all connections share, as each part is good for one call. */
  public static final class Scratch {
    private final Wr wr = new Wr();
    private final Wc wc = new Wc();
    private final Spans payload = new Spans(Limits.MAX_SPANS);
    private final RunFrames leaving = new RunFrames();
    private final RunFrames arriving = new RunFrames();
    private final ResultFrames leavingResults = new ResultFrames();
    private final ResultFrames arrivingResults = new ResultFrames();
    private final LocalCopier copier = new LocalCopier();
  }

  final WorkConnection.Sender out;
  final WorkConnection.Receiver in;
  private final Scratch scratch;

  public WorkFrames(WorkConnection.Sender out, WorkConnection.Receiver in, Scratch scratch) {
    this.out = out;
    this.in = in;
    this.scratch = scratch;
  }

  @Override
  public boolean write(Outflow link) {
    writeAnswers(link, false);
    boolean requests = writeRequests(link);
    if (!link.hasRoom()) {
      return true;
    }
    int tail = out.nextTail();
    if (tail >= 0) {
      link.advanceTo(LinkFrames.putTail(link.buffer(), link.position(), link.connection(), tail));
    }
    return requests || link.budgetBytes() <= 0;
  }

  @Override
  public boolean owesResults() {
    return in.owesResults();
  }

  @Override
  public boolean writeResults(Outflow link) {
    writeAnswers(link, true);
    return !link.hasRoom() || in.owesResults();
  }

  @Override
  public void onHeader(Inflow link, int at) {
    int word = link.buffer().getInt(at);
    switch (ImmediateWord.type(word)) {
      case LinkFrames.WR -> {
        Wr wr = scratch.wr;
        LinkFrames.getWr(link.buffer(), at, wr);
        link.land(in.onWr(wr, link.target()), wr.payloadBytes());
      }
      case LinkFrames.RUN -> {
        scratch.arriving.read(link, at);
        scratch.arriving.deliver(in);
      }
      case LinkFrames.WC -> {
        Wc wc = scratch.wc;
        LinkFrames.getWc(link.buffer(), at, wc);
        if (scratch.arrivingResults.read(link, LinkFrames.connection(link.buffer(), at), wc)) {
          scratch.arrivingResults.deliver(out);
        } else {
          link.land(out.onWc(wc, link.target()), wc.length);
        }
      }
      case LinkFrames.TAIL -> in.onTail(ImmediateWord.slot(word));
      default -> throw new ProtocolViolation("a frame is not of its connection's kind");
    }
  }

  @Override
  public int deliverTo(Frames other, int budgetBytes, LaterCopy later) {
    return scratch.copier.deliver(this, (WorkFrames) other, budgetBytes, later);
  }

  private void writeAnswers(Outflow link, boolean results) {
    Wc wc = scratch.wc;
    while (link.hasRoom()) {
      boolean mayCarryData = results && link.budgetBytes() > 0;
      if (mayCarryData
          && !link.hasBorrowed()
          && in.nextResults(scratch.leavingResults.run, link.longestCopy(), runRoom(link))) {
        link.countWork();
        scratch.leavingResults.write(link);
      } else if (in.nextWc(wc, scratch.payload, mayCarryData)) {
        link.advanceTo(LinkFrames.putWc(link.buffer(), link.position(), link.connection(), wc));
        if (wc.has(Wc.DATA)) {
          link.countWork();
          link.addPayload(scratch.payload, true);
        }
      } else {
        return;
      }
    }
  }

  private static int runRoom(Outflow link) {
    return Math.min(Math.min(link.budgetBytes(), link.copyRoom()), RunFrame.MAX_BODY_BYTES);
  }

  /** Returns whether there may be more. */
  private boolean writeRequests(Outflow link) {
    ByteBuffer buffer = link.buffer();
    Wr wr = scratch.wr;
    while (link.budgetBytes() > 0 && link.hasRoom()) {
      if (out.nextRun(scratch.leaving.run, link.longestCopy(), runRoom(link))) {
        scratch.leaving.write(link);
      } else if (out.nextWr(wr, scratch.payload, link.pieceBytes())) {
        link.advanceTo(LinkFrames.putWr(buffer, link.position(), link.connection(), wr));
        link.addPayload(scratch.payload, false);
      } else {
        return false;
      }
      link.countWork();
    }
    return true;
  }
}
