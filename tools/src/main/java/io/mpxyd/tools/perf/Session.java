package io.mpxyd.tools.perf;

import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.tools.console.Complaint;
import io.mpxyd.tools.console.Failure;
import java.lang.invoke.VarHandle;
import java.nio.charset.StandardCharsets;
import java.time.Duration;

/**
 * One side of a run: it posts numbered messages, counts those that end or arrive, and checks them
 * if the plan says so. Posting and draining allocate nothing.
 *
 * <p>The sides steer the run with signals: writes into the peer's mailbox with a negative
 * immediate. A side sends one only after its last has been answered.
 */
final class Session implements CompletionHandler {
  /** A paused peer is waited for; a dead one ends any wait at once. */
  static final Duration PATIENCE = Duration.ofDays(24);

  /** To the listener: so many messages have been sent in all. */
  static final int CHECK = -1;

  /** To the listener: the result. */
  static final int END = -2;

  /** The answer to both. */
  static final int AGREED = -3;

  private static final int FAILED = -4;
  private static final int FEW_REQUESTS = 64;

  /** What the peer has signalled. */
  record Signal(int code, String text) {}

  private static final Signal NO_SIGNAL = new Signal(0, "");

  private final Endpoint endpoint;
  private final CompletionQueue completions;
  private final Buffers buffers;
  private final Region region;
  private final RemoteRegion peer;
  private final Request request = new Request();
  private final Op op;
  private final int size;
  private final int patternBytes;
  private final boolean verify;
  private final boolean pingPong;
  private final boolean watchesLastByte;

  private long posted;
  private long completed;
  private long arrived;
  private Signal signal = NO_SIGNAL;

  /** The peer's handle opens its private data. */
  Session(Plan plan, Buffers buffers, Endpoint endpoint, boolean listens) {
    this.endpoint = endpoint;
    this.buffers = buffers;
    completions = endpoint.completions();
    region = buffers.region();
    peer = RemoteRegion.fromBytes(endpoint.peerPrivateData());
    op = plan.op();
    size = plan.size();
    verify = plan.verify();
    pingPong = plan.isPingPong();
    watchesLastByte = plan.watchesLastByte();
    patternBytes = watchesLastByte ? size - 1 : size;
    int receiveBytes = op == Op.SEND && (listens || pingPong) ? size : 0;
    for (int receive = 0; receive < receives(plan, listens); receive++) {
      endpoint.postReceive(receive, region, buffers.incomingAt(receive), receiveBytes);
    }
  }

  static EndpointOptions options(Plan plan, boolean listens) {
    return EndpointOptions.defaults()
        .singleThreaded()
        .standingReceives()
        .sendDepth(listens ? FEW_REQUESTS : Math.max(FEW_REQUESTS, plan.depth()))
        .receiveDepth(receives(plan, listens));
  }

  // Twice the sender's depth keeps it going while the listener is still draining.
  private static int receives(Plan plan, boolean listens) {
    if (!listens || plan.mode() == Mode.LAT || !plan.op().takesReceive()) {
      return FEW_REQUESTS;
    }
    return plan.verify() ? plan.buffers() : 2 * plan.depth();
  }

  long posted() {
    return posted;
  }

  long completed() {
    return completed;
  }

  long arrived() {
    return arrived;
  }

  /** Posts the next message. In a ping-pong the reply, not a completion, shows that it arrived. */
  void post() {
    long message = posted++;
    if (verify) {
      // A read must overwrite this.
      Payload.fill(buffers.outgoing(message), patternBytes, op.pushes() ? message : ~message);
    }
    if (watchesLastByte) {
      buffers.outgoing(message).put(size - 1, (byte) posted);
    }
    if (op == Op.SEND && !pingPong) {
      endpoint.postSend(message, region, buffers.outgoingAt(message), size);
    } else {
      describe(message);
      endpoint.post(pingPong ? request.unsignalled() : request);
    }
  }

  private void describe(long message) {
    long here = buffers.outgoingAt(message);
    long there = buffers.incomingAt(message);
    switch (op) {
      case SEND -> request.send(message).buffer(region, here, size);
      case WRITE -> request.write(message, peer, there).buffer(region, here, size);
      case WRITE_IMM ->
          request.write(message, peer, there).buffer(region, here, size).immediate(tag(message));
      case READ -> request.read(message, peer, there).buffer(region, here, size);
      case FETCH_ADD -> request.fetchAndAdd(message, peer, buffers.incomingAt(0), 1);
    }
  }

  /** Waits for something to end or arrive. A write that is only watched for may take many calls. */
  @SuppressWarnings("ThreadPriorityCheck") // The daemon may need this very core.
  void advance() {
    if (!watchesLastByte) {
      completions.await(this, PATIENCE);
    } else if (buffers.incoming(arrived).get(size - 1) == (byte) (arrived + 1)) {
      VarHandle.acquireFence();
      acceptWrite();
    } else if (completions.poll(this) == 0) {
      Thread.yield();
    }
  }

  /** Counts a plain write, which no completion announces. */
  void acceptWrite() {
    if (verify) {
      Payload.check(buffers.incoming(arrived), patternBytes, arrived);
    }
    arrived++;
  }

  // A failed request ends the connection, and the next wait then throws the cause.
  @Override
  public void onCompletion(Completion completion) {
    if (!completion.succeeded()) {
      return;
    }
    Completion.Operation operation = completion.operation();
    if (operation != Completion.Operation.RECEIVE
        && operation != Completion.Operation.RECEIVE_WRITE) {
      if (verify) {
        checkEnded(completion);
      }
      completed++;
      return;
    }
    if (completion.immediate() < 0) {
      onSignal(completion);
    } else {
      if (verify) {
        checkArrived(completion);
      }
      arrived++;
    }
  }

  private void checkEnded(Completion completion) {
    expect("the number of a completed request", completed, completion.id());
    if (op == Op.FETCH_ADD) {
      expect("the counter", completed, completion.previousValue());
    } else if (op == Op.READ) {
      Payload.check(buffers.outgoing(completed), size, buffers.slot(completed));
    }
  }

  private void checkArrived(Completion completion) {
    expect("the length of a message", size, completion.length());
    if (op == Op.WRITE_IMM) {
      expect("the immediate", tag(arrived), completion.immediate());
    }
    Payload.check(buffers.incoming(op == Op.SEND ? completion.id() : arrived), size, arrived);
  }

  static void expect(String what, long expected, long actual) {
    if (actual != expected) {
      throw new Failure("verification failed: %s is %d, not %d".formatted(what, actual, expected));
    }
  }

  private static int tag(long message) {
    return (int) message & Integer.MAX_VALUE;
  }

  private void onSignal(Completion completion) {
    String text = StandardCharsets.UTF_8.decode(buffers.mailbox(completion.length())).toString();
    if (completion.immediate() == FAILED) {
      throw Complaint.from("the other side", text);
    }
    signal = new Signal(completion.immediate(), text);
  }

  boolean hasSignal() {
    return signal.code() != 0;
  }

  Signal takeSignal() {
    while (!hasSignal()) {
      advance();
    }
    Signal taken = signal;
    signal = NO_SIGNAL;
    return taken;
  }

  void signal(int code, String text) {
    signal(code, text.getBytes(StandardCharsets.US_ASCII));
  }

  /** Tells the peer why the run ends here, if it can still be told. */
  Failure giveUp(Failure failure) {
    try {
      signal(FAILED, Complaint.encode(failure, Buffers.MAILBOX_BYTES));
    } catch (ProxyException peerHasGone) {
      failure.addSuppressed(peerHasGone);
    }
    return failure;
  }

  private void signal(int code, byte[] text) {
    request.write(0, peer, 0).inline(text, 0, text.length).immediate(code);
    endpoint.post(request.unsignalled());
  }
}
