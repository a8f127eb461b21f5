package io.mpxyd.conformance.link;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Mismatch;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmOp;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A link after its handshake. Two threads keep it alive, and frames wait until they are wanted. */
public final class Link {
  private static final long FIRST_TOKEN = 0x7162534435260000L;
  private static final int HEARTBEAT_MS = 500;
  private static final byte[] END_OF_OUTPUT = new byte[0];

  private final Peer peer;
  private final Trial trial;
  private final Socket socket;
  private final InputStream in;
  private final OutputStream out;
  private final BlockingQueue<byte[]> outbox = new LinkedBlockingQueue<>();

  /** Empty is the end. */
  private final BlockingQueue<Optional<Frame>> inbox = new LinkedBlockingQueue<>();

  private final List<Frame> untaken = new ArrayList<>();
  private final List<Frame> repeats = new ArrayList<>();
  private final AtomicLong lastPing = new AtomicLong(FIRST_TOKEN);
  private final Thread writer = new Thread(this::write, "link writer");
  private final Thread reader = new Thread(this::read, "link reader");

  private volatile CountDownLatch mayRead = new CountDownLatch(0);
  private volatile @Nullable Mismatch garbled;
  private boolean hushed;
  private boolean closed;
  private long lastPong;
  private long framesRead;
  private Frame theirJoin = Frame.of(LinkFrames.JOIN);

  Link(Peer peer, Socket socket, InputStream in, OutputStream out) {
    this.peer = peer;
    this.trial = peer.trial;
    this.socket = socket;
    this.in = new BufferedInputStream(in);
    this.out = out;
    for (Thread thread : List.of(writer, reader)) {
      thread.setDaemon(true);
      thread.start();
    }
  }

  public Link expectJoin() {
    theirJoin = next("JOIN").expect("type", LinkFrames.JOIN);
    Expect.equal("how many frames come before JOIN", 0, framesRead - 1);
    return this;
  }

  public Frame theirJoin() {
    return theirJoin;
  }

  public long framesRead() {
    return framesRead;
  }

  public void send(Frame frame) {
    byte[] bytes = frame.bytes();
    trial.note("sent " + frame.name(), bytes);
    send(bytes);
  }

  /** For part of a frame, hush the link first. */
  public void send(byte[] bytes) {
    outbox.add(bytes);
  }

  /** While it is hushed, it sends no heartbeat and answers no PING. */
  public synchronized void hush(boolean silent) {
    hushed = silent;
  }

  /** Reads nothing after the next frame, until the result is run. */
  public Runnable stopReading() {
    mayRead = new CountDownLatch(1);
    return mayRead::countDown;
  }

  /** The next frame but for PINGs, PONGs and repeated messages. */
  public Frame next(String what) {
    return take(what, any -> true);
  }

  /** The oldest such frame. */
  public Frame take(String what, Predicate<Frame> which) {
    await(what, () -> untaken.stream().anyMatch(which));
    Frame found = untaken.stream().filter(which).findFirst().orElseThrow();
    untaken.remove(found);
    return found;
  }

  /** Whether such a frame comes while the daemon answers a few PINGs. It stays to be taken. */
  public boolean brings(Predicate<Frame> which) {
    // A PONG may overtake what was due before it, but hardly three times.
    for (int i = 0; i < 3; i++) {
      roundTrip();
    }
    return untaken.stream().anyMatch(which);
  }

  /** Waits for a REQ, REP or DREQ to come once more. */
  public void expectAgain(Frame message) {
    await(
        message.name() + " again",
        () -> repeats.removeIf(each -> Arrays.equals(each.bytes(), message.bytes())));
  }

  /** Shows that the daemon has read all that was sent. */
  public void roundTrip() {
    Frame ping = ping();
    send(ping);
    await("PONG", () -> lastPong >= ping.get("token"));
  }

  /** A PING whose answer is expected. */
  public Frame ping() {
    return Frame.of(LinkFrames.PING).with("token", lastPing.incrementAndGet());
  }

  public long lastPong() {
    return lastPong;
  }

  /** Checks that no such frame is waiting, or comes while the daemon answers a few PINGs. */
  public void expectNo(String what, Predicate<Frame> which) {
    if (brings(which)) {
      throw new Mismatch(what, "none", untaken.stream().filter(which).toList().toString());
    }
  }

  /** Checks that nothing else has come, and that the daemon still answers messages. */
  public void expectOnlyService() {
    expectNo("further frames", any -> true);
    expectService();
  }

  /** Checks that the daemon still answers messages: port 0 never has a listener. */
  public void expectService() {
    Ends ends = new Ends(peer, 0);
    send(ends.ours(CmOp.REQ));
    ends.expectRefusal(this, Cause.NO_LISTENER);
  }

  /** Checks that the daemon closes the link, with no frame that has not been taken. */
  public void expectClosed() {
    await("the link to close", () -> closed);
    Expect.same("frames before the link closes", List.of(), untaken);
  }

  /** Waits for the daemon to close the link, and takes the frames that are left. */
  public List<Frame> drain() {
    await("the link to close", () -> closed);
    return List.copyOf(untaken);
  }

  /** Closes the link, and waits until the daemon has read all that was sent and done likewise. */
  public void cut() {
    send(END_OF_OUTPUT);
    await("the link to close", () -> closed);
  }

  public void await(String what, BooleanSupplier condition) {
    long deadline = System.nanoTime() + trial.patience().toNanos();
    while (!condition.getAsBoolean()) {
      if (closed || !pull(deadline)) {
        String nothing =
            closed ? "a closed link" : "nothing for " + trial.patience().toSeconds() + " s";
        throw new Mismatch(
            "the link", what, nothing + (untaken.isEmpty() ? "" : ", after " + untaken.get(0)));
      }
    }
  }

  /** Has the daemon forget us, so that it does not dial our address when that is no longer ours. */
  void leave() throws IOException, InterruptedException {
    mayRead.countDown();
    send(Frame.of(LinkFrames.BYE).with("slot", Cause.DAEMON_STOPPED.code).bytes());
    send(END_OF_OUTPUT);
    reader.join(HEARTBEAT_MS);
    socket.close();
    writer.interrupt();
  }

  private boolean pull(long deadline) {
    try {
      long left = deadline - System.nanoTime();
      Optional<Frame> next = left <= 0 ? null : inbox.poll(left, NANOSECONDS);
      if (next == null) {
        return false;
      }
      next.ifPresentOrElse(this::sort, this::onEnd);
      return true;
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  private void onEnd() {
    closed = true;
    if (garbled != null) {
      throw garbled;
    }
  }

  private void sort(Frame frame) {
    framesRead++;
    if (frame.is(LinkFrames.PONG)) {
      long token = frame.get("token");
      Expect.that(
          "the token of PONG",
          token > FIRST_TOKEN && token <= lastPing.get(),
          "that of a PING, such as 0x" + Long.toHexString(lastPing.get()),
          frame);
      frame.expect(Frame.of(LinkFrames.PONG).with("token", token));
      lastPong = Math.max(lastPong, token);
    } else if (!frame.is(LinkFrames.PING) && !asksForPadding(frame)) {
      trial.note("got " + frame.name(), frame.bytes());
      (peer.isRepeat(frame) ? repeats : untaken).add(frame);
    }
  }

  private static boolean asksForPadding(Frame frame) {
    return frame.is(LinkFrames.PAD) && frame.has(LinkFrames.PAD_BACK);
  }

  private void read() {
    try {
      while (true) {
        mayRead.await();
        Frame frame = Frame.read(in);
        if (frame.is(LinkFrames.PING)) {
          volunteer(Frame.of(LinkFrames.PONG).adopt(frame, "token"));
        } else if (asksForPadding(frame)) {
          volunteer(Frame.pad(0, frame.payload()));
        }
        frame.spelledOut().forEach(each -> inbox.add(Optional.of(each)));
      }
    } catch (Mismatch mismatch) {
      garbled = mismatch;
    } catch (IOException | InterruptedException ended) {
      // A case that needs the link to stand says so.
    } finally {
      inbox.add(Optional.empty());
    }
  }

  private void write() {
    try {
      while (!socket.isOutputShutdown()) {
        byte[] next = outbox.poll(HEARTBEAT_MS, MILLISECONDS);
        if (next == null) {
          volunteer(ping());
        } else if (next.length == 0) {
          socket.shutdownOutput();
        } else {
          out.write(next);
        }
      }
    } catch (IOException | InterruptedException ended) {
      // The reader sees it too.
    }
  }

  private synchronized void volunteer(Frame frame) {
    if (!hushed) {
      outbox.add(frame.bytes());
    }
  }
}
