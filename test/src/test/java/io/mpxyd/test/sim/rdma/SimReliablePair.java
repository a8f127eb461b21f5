package io.mpxyd.test.sim.rdma;

import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.device.Outcome;
import io.mpxyd.daemon.device.Port;
import io.mpxyd.daemon.device.QueueSizes;
import io.mpxyd.daemon.device.ReliablePair;
import io.mpxyd.daemon.device.SendRequest;
import io.mpxyd.daemon.device.WorkCompletion;
import io.mpxyd.test.sim.core.Clock;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A request arrives, and later is answered, each in posted order. Its source is read only when it
 * arrives, and a READ's only when it is answered, by when later requests may have arrived.
 */
final class SimReliablePair extends SimQueuePair implements ReliablePair {
  private static final int FOR_EVER = 7;
  private static final long TIMEOUT_UNIT = 4096;
  private static final long NOT_READY_WAIT = 640 * Clock.MICROSECOND;

  /** The status of each of the oldest sends, which have arrived. */
  private final ArrayDeque<Integer> arrived = new ArrayDeque<>();

  private @Nullable Target target;

  /** The peer, while it waits for us to post a receive. */
  private @Nullable SimReliablePair waiter;

  private int readsOut;
  private int timeouts;
  private int notReadies;
  private boolean connecting;
  private boolean sending;
  private boolean answering;
  private boolean doomed;

  SimReliablePair(SimDomain domain, QueueSizes sizes, SimCompletionQueue completions) {
    super(domain, sizes, completions);
  }

  @Override
  public void connect(Target to, Outcome<ReliablePair> outcome) {
    require(target == null && !connecting, "it was connected twice");
    connecting = true;
    network.resolve(
        device,
        to.path(),
        unresolved -> {
          Optional<DeviceException> refusal = unresolved.or(() -> findFault(to));
          target = refusal.isEmpty() ? to : null;
          device.tell(
              () -> {
                connecting = false;
                refusal.ifPresentOrElse(outcome.refused(), () -> outcome.done().accept(this));
              });
        });
  }

  @Override
  public void close() {
    require(!connecting || device.isClosed(), "it was closed while it was being connected");
    super.close();
  }

  private Optional<DeviceException> findFault(Target to) {
    if (!isWorking()
        || to.mtu() < 1
        || to.mtu() > device.port().mtu()
        || to.number() >>> 24 != 0
        || to.readsIn() > device.limits().readsIn()
        || to.readsOut() > device.limits().readsOut()) {
      return Optional.of(
          new DeviceException("cannot connect " + this + " to " + to + ": Invalid argument"));
    }
    return Optional.empty();
  }

  @Override
  void onPosted(Send send, SendRequest request) {
    require(target != null && !connecting, "a send was posted before it was connected");
    require(
        send.length() <= device.limits().messageBytes(), "a message is too long for the device");
    require(!isRead(send) || target.readsOut() > 0, "a READ was posted where none may be");
    goOn();
  }

  @Override
  void onChange() {
    if (waiter != null) {
      network.soon(waiter::sendNext);
      waiter = null;
    }
  }

  private void goOn() {
    if (!answering && !arrived.isEmpty()) {
      answering = true;
      network.soon(this::answerOldest);
    }
    boolean more = !doomed && arrived.size() < sends.size();
    if (!sending && more && (!isRead(sends.get(arrived.size())) || readsOut < target.readsOut())) {
      sending = true;
      network.soon(this::sendNext);
    }
  }

  private void sendNext() {
    if (!isWorking()) {
      return;
    }
    Send send = sends.get(arrived.size());
    SimReliablePair peer = peer();
    int status;
    int packetBytes = Math.min(send.length(), Port.mtuBytes(target.mtu()));
    if (peer == null || !device.passes(peer.device, packetBytes)) {
      if (retry(this::sendNext)) {
        return;
      }
      status = WorkCompletion.RETRIES_EXCEEDED;
    } else if (takesReceive(send) && peer.receives.isEmpty()) {
      if (awaitReceive(peer)) {
        return;
      }
      status = WorkCompletion.NOT_READY_RETRIES_EXCEEDED;
    } else {
      timeouts = 0;
      notReadies = 0;
      status = arrive(send, peer);
    }
    arrived.add(status);
    doomed = status != WorkCompletion.SUCCESS;
    sending = false;
    goOn();
  }

  private boolean retry(Runnable step) {
    if (timeouts++ > target.retries()) {
      return false;
    }
    network.onLoss.run();
    network.after(TIMEOUT_UNIT << target.ackTimeout(), step);
    return true;
  }

  private boolean awaitReceive(SimReliablePair peer) {
    if (target.notReadyRetries() == FOR_EVER) {
      peer.waiter = this;
    } else if (notReadies++ < target.notReadyRetries()) {
      network.after(NOT_READY_WAIT, this::sendNext);
    } else {
      return false;
    }
    return true;
  }

  private int arrive(Send send, SimReliablePair peer) {
    int ours = target.mtu();
    int theirs = peer.target.mtu();
    if (ours != theirs && send.length() > 128 << Math.min(ours, theirs)) {
      return peer.refuse(WorkCompletion.REMOTE_INVALID_REQUEST);
    } else if (isRead(send)) {
      if (++readsOut > peer.target.readsIn()) {
        return peer.refuse(WorkCompletion.REMOTE_INVALID_REQUEST);
      }
      return peer.allows(send, Domain.REMOTE_READ)
          ? WorkCompletion.SUCCESS
          : peer.refuse(WorkCompletion.REMOTE_ACCESS);
    }
    byte[] bytes = gather(send);
    return bytes == null ? WorkCompletion.LOCAL_PROTECTION : peer.take(send, bytes);
  }

  private void answerOldest() {
    if (!isWorking()) {
      return;
    }
    Send send = sends.get(0);
    int status = arrived.element();
    if (status == WorkCompletion.SUCCESS) {
      SimReliablePair peer = peer();
      if (isRead(send) ? peer == null : network.reach(device, target.path()) == null) {
        if (retry(this::answerOldest)) {
          return;
        }
        status = WorkCompletion.RETRIES_EXCEEDED;
      } else if (isRead(send)) {
        readsOut--;
        status = read(send, peer);
      }
    }
    arrived.remove();
    answering = false;
    if (isWorking()) { // A pair that is its own peer may just have refused itself.
      endOldest(status);
    }
    if (isWorking()) {
      goOn();
    }
  }

  private int read(Send send, SimReliablePair peer) {
    if (!peer.allows(send, Domain.REMOTE_READ)) {
      return peer.refuse(WorkCompletion.REMOTE_ACCESS);
    }
    byte[] bytes = new byte[send.length()];
    if (bytes.length > 0) {
      SimRegistration source = peer.domain.byKey.get(send.remoteKey());
      long offset = source.offsetOf(send.remoteAddress());
      peer.device.read(source.memory(), offset, bytes, 0, bytes.length);
    }
    return scatter(bytes, send.ranges());
  }

  /** The responder's part of a SEND or a WRITE. Returns the requester's status. */
  private int take(Send send, byte[] bytes) {
    boolean isSend =
        send.opcode() == SendRequest.Opcode.SEND
            || send.opcode() == SendRequest.Opcode.SEND_WITH_IMMEDIATE;
    if (isSend) {
      int status = scatter(bytes, List.of(receives.element().range()));
      if (status != WorkCompletion.SUCCESS) {
        end(takeReceive(status));
        fail();
        return status == WorkCompletion.LOCAL_LENGTH
            ? WorkCompletion.REMOTE_INVALID_REQUEST
            : WorkCompletion.REMOTE_OPERATION;
      }
    } else if (!allows(send, Domain.REMOTE_WRITE)) {
      return refuse(WorkCompletion.REMOTE_ACCESS);
    } else if (bytes.length > 0) {
      SimRegistration place = domain.byKey.get(send.remoteKey());
      device.write(place.memory(), place.offsetOf(send.remoteAddress()), bytes, 0, bytes.length);
    }
    if (takesReceive(send)) {
      WorkCompletion completion = takeReceive(WorkCompletion.SUCCESS);
      completion.opcode = isSend ? WorkCompletion.RECEIVED : WorkCompletion.WRITE_RECEIVED;
      completion.bytes = bytes.length;
      completion.hasImmediate = send.opcode() != SendRequest.Opcode.SEND;
      if (completion.hasImmediate) {
        completion.immediate = send.immediate();
      }
      end(completion);
    }
    return WorkCompletion.SUCCESS;
  }

  /** No key is checked for no bytes. */
  private boolean allows(Send send, int right) {
    SimRegistration memory = domain.byKey.get(send.remoteKey());
    return send.length() == 0
        || (memory != null
            && memory.allows(domain, memory.offsetOf(send.remoteAddress()), send.length(), right));
  }

  private int refuse(int status) {
    fail();
    device.report(events -> events.onQueuePairFailed(number(), "the peer made a bad request"));
    return status;
  }

  /** The pair that would answer a packet now. */
  private @Nullable SimReliablePair peer() {
    SimDevice other = network.reach(device, target.path());
    return other != null
            && other.pairs.get(target.number()) instanceof SimReliablePair peer
            && peer.isWorking()
            && peer.target != null
            && peer.target.number() == number()
            && network.leadsTo(peer.target.path(), device)
        ? peer
        : null;
  }

  private static boolean isRead(Send send) {
    return send.opcode() == SendRequest.Opcode.READ;
  }

  private static boolean takesReceive(Send send) {
    return !isRead(send) && send.opcode() != SendRequest.Opcode.WRITE;
  }
}
