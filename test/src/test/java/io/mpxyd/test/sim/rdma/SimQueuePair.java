package io.mpxyd.test.sim.rdma;

import io.mpxyd.daemon.device.DeviceQueuePair;
import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.device.QueueSizes;
import io.mpxyd.daemon.device.Registration;
import io.mpxyd.daemon.device.SendRequest;
import io.mpxyd.daemon.device.WorkCompletion;
import io.mpxyd.test.sim.core.Violation;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The queues, and the error state, that both kinds of queue pair have. */
abstract class SimQueuePair implements DeviceQueuePair {
  record Range(@Nullable SimRegistration keys, long offset, int length) {}

  record Receive(long id, Range range) {}

  /** A request as it was when posted. Its place is its number in the order of posting. */
  record Send(
      long place,
      long id,
      SendRequest.Opcode opcode,
      boolean signalled,
      int immediate,
      long remoteAddress,
      int remoteKey,
      int length,
      List<Range> ranges,
      byte @Nullable [] inline) {}

  /** What a field holds that verbs leaves undefined. */
  private static final int UNDEFINED = 0xdeadbeef;

  final SimDomain domain;
  final SimDevice device;
  final SimSwitch network;
  final ArrayDeque<Receive> receives = new ArrayDeque<>();

  /** Those that have not ended, oldest first. */
  final List<Send> sends = new ArrayList<>();

  private final QueueSizes sizes;
  private final SimCompletionQueue completions;
  private final int number;
  private long sendsPosted;
  private long sendsFreed;
  private int receivesHeld;
  private boolean failed;
  private boolean closed;

  SimQueuePair(SimDomain domain, QueueSizes sizes, SimCompletionQueue completions) {
    this.domain = domain;
    this.sizes = sizes;
    this.completions = completions;
    device = domain.device;
    network = device.network;
    number = device.nextQueuePairNumber++;
    completions.requireOpen();
    completions.pairs++;
    domain.users++;
    device.pairs.put(number, this);
  }

  /** The request has joined {@link #sends}. */
  abstract void onPosted(Send send, SendRequest request);

  /** It has a new receive, or it or its device has changed state. */
  abstract void onChange();

  @Override
  public int number() {
    return number;
  }

  @Override
  public boolean post(SendRequest request) {
    require(!closed, "it was used after it was closed");
    require(sendsPosted - sendsFreed < sizes.sends(), "its send queue overflowed");
    require(request.segments() <= sizes.segments(), "a request has too many segments");
    Send send = copyOf(request);
    if (failed) {
      end(send, WorkCompletion.FLUSHED);
    } else {
      sends.add(send);
      onPosted(send, request);
    }
    return true;
  }

  @Override
  public boolean postReceive(long id, @Nullable Registration memory, long offset, int length) {
    require(!closed, "it was used after it was closed");
    require(receivesHeld++ < sizes.receives(), "its receive queue overflowed");
    require(memory != null || length == 0, "a receive has no memory");
    Receive receive = new Receive(id, new Range((SimRegistration) memory, offset, length));
    if (failed) {
      end(completion(id, WorkCompletion.FLUSHED));
    } else {
      receives.add(receive);
      onChange();
    }
    return true;
  }

  @Override
  public void fail() {
    require(!closed, "it was used after it was closed");
    failed = true;
    sends.forEach(send -> end(send, WorkCompletion.FLUSHED));
    receives.forEach(receive -> end(completion(receive.id(), WorkCompletion.FLUSHED)));
    sends.clear();
    receives.clear();
    onChange();
  }

  @Override
  public void close() {
    require(!closed, "it was closed twice");
    closed = true;
    sends.clear();
    completions.pairs--;
    domain.users--;
    device.pairs.remove(number);
    onChange();
  }

  @Override
  public String toString() {
    return "queue pair " + number + " of " + device;
  }

  boolean isWorking() {
    return !failed && !closed && device.isWorking();
  }

  void require(boolean promise, String what) {
    Violation.unless(promise, this, what);
  }

  /** Ends the oldest send. After an error the rest are flushed. */
  void endOldest(int status) {
    end(sends.remove(0), status);
    if (status != WorkCompletion.SUCCESS) {
      fail();
    }
  }

  /** Takes the oldest receive, and gives its completion for the caller to fill in and end. */
  WorkCompletion takeReceive(int status) {
    return completion(receives.remove().id(), status);
  }

  void end(WorkCompletion ofReceive) {
    completions.add(ofReceive, () -> receivesHeld--);
  }

  /** Null if a local key does not cover it. */
  byte @Nullable [] gather(Send send) {
    if (send.inline() != null || !allows(send.ranges(), 0)) {
      return send.inline();
    }
    byte[] bytes = new byte[send.length()];
    int at = 0;
    for (Range range : send.ranges()) {
      device.read(range.keys().memory(), range.offset(), bytes, at, range.length());
      at += range.length();
    }
    return bytes;
  }

  /** Returns the status. */
  int scatter(byte[] bytes, List<Range> ranges) {
    if (bytes.length > ranges.stream().mapToLong(Range::length).sum()) {
      return WorkCompletion.LOCAL_LENGTH;
    } else if (!allows(ranges, Domain.LOCAL_WRITE)) {
      return WorkCompletion.LOCAL_PROTECTION;
    }
    int at = 0;
    for (Range range : ranges) {
      int length = Math.min(range.length(), bytes.length - at);
      if (length > 0) {
        device.write(range.keys().memory(), range.offset(), bytes, at, length);
      }
      at += length;
    }
    return WorkCompletion.SUCCESS;
  }

  private boolean allows(List<Range> ranges, int rights) {
    for (Range range : ranges) {
      if (range.length() > 0
          && !range.keys().allows(domain, range.offset(), range.length(), rights)) {
        return false;
      }
    }
    return true;
  }

  private Send copyOf(SendRequest request) {
    int length = 0;
    for (int i = 0; i < request.segments(); i++) {
      length += request.length(i);
    }
    List<Range> ranges = new ArrayList<>();
    byte[] inline = null;
    if (request.isInline()) {
      require(length <= sizes.inlineBytes(), "too many bytes are inline");
      require(request.opcode() != SendRequest.Opcode.READ, "a READ is inline");
      inline = new byte[length];
    }
    for (int i = 0, at = 0; i < request.segments(); at += request.length(i++)) {
      if (inline != null) {
        device.read(request.memory(i), request.offset(i), inline, at, request.length(i));
      } else {
        SimRegistration keys = (SimRegistration) request.registration(i);
        ranges.add(new Range(keys, request.offset(i), request.length(i)));
      }
    }
    return new Send(
        ++sendsPosted,
        request.id(),
        request.opcode(),
        request.isSignalled(),
        request.immediate(),
        request.remoteAddress(),
        request.remoteKey(),
        length,
        ranges,
        inline);
  }

  private void end(Send send, int status) {
    if (status == WorkCompletion.SUCCESS && !send.signalled()) {
      return;
    }
    WorkCompletion completion = completion(send.id(), status);
    if (status == WorkCompletion.SUCCESS) {
      completion.opcode =
          switch (send.opcode()) {
            case SEND, SEND_WITH_IMMEDIATE -> WorkCompletion.SENT;
            case WRITE, WRITE_WITH_IMMEDIATE -> WorkCompletion.WRITTEN;
            case READ -> WorkCompletion.READ;
          };
    }
    completions.add(completion, () -> sendsFreed = send.place());
  }

  private WorkCompletion completion(long id, int status) {
    WorkCompletion completion = new WorkCompletion();
    completion.id = id;
    completion.status = status;
    completion.queuePair = number;
    completion.opcode = UNDEFINED;
    completion.bytes = UNDEFINED;
    completion.immediate = UNDEFINED;
    return completion;
  }
}
