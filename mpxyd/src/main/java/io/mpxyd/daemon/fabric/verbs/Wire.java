package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.device.DeviceCompletionQueue;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.device.QueueSizes;
import io.mpxyd.daemon.device.Registration;
import io.mpxyd.daemon.device.ReliablePair;
import io.mpxyd.daemon.device.SendRequest;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.protocol.mcm.RingAddress;
import io.mpxyd.protocol.mcm.RingWr;

/** A reliable queue pair, with the count of what its send queue holds. */
final class Wire {
  static final long RECEIVE_ID = -1;

  private static final int SIGNALS_PER_QUEUE = 4;

  final ReliablePair pair;

  private final int depth;
  private final int inlineBytes;
  private final SendRequest request = new SendRequest();

  /** A ring entry for each place in the send queue. */
  private final Registration outgoing;

  private long posted;
  private long signalled;
  private long completed;

  Wire(
      VerbsFabric fabric,
      Holdings held,
      Domain domain,
      DeviceCompletionQueue completions,
      int receives)
      throws DeviceException {
    depth = fabric.sizes.sendDepth();
    inlineBytes = fabric.sizes.inlineBytes();
    outgoing = fabric.buffers.register(held, domain, depth * RingWr.SLOT_BYTES, 0);
    QueueSizes sizes = new QueueSizes(depth, receives, 1, inlineBytes);
    pair = held.add(domain.createReliablePair(sizes, completions), ReliablePair::close);
  }

  boolean hasRoom() {
    return posted - completed < depth;
  }

  /** Whether the request with that id, and every earlier one, has completed. */
  boolean hasCompleted(long id) {
    return completed >= id;
  }

  void onCompleted(long id) {
    completed = id;
  }

  /** For one ring entry of the peer's, which has no bytes to receive. */
  void postReceive() {
    require(pair.postReceive(RECEIVE_ID, null, 0, 0));
  }

  /** Holds the entry that is being made. */
  Memory entries() {
    return outgoing.memory();
  }

  /** Zeroes the next entry, and returns its offset. Like all that follows, it needs room. */
  int beginEntry() {
    Buffers.zero(entries(), entryAt(), RingWr.SLOT_BYTES);
    return entryAt();
  }

  /** Writes the entry into the slot that the word names. Like every post, returns its id. */
  long postEntry(RingAddress ring, int word, int bytes, boolean signal) {
    begin(SendRequest.Opcode.WRITE_WITH_IMMEDIATE)
        .immediate(word)
        .remote(ring.addressOf(ImmediateWord.slot(word)), ring.key());
    return postFrom(outgoing, entryAt(), bytes, signal);
  }

  long postRead(Registration into, long offset, int bytes, long address, int key) {
    begin(SendRequest.Opcode.READ).remote(address, key).add(into, offset, bytes);
    return post(true);
  }

  /** Only the peer's device sees it, and checks no key. It fails if nothing is there. */
  void postEmptyWrite() {
    begin(SendRequest.Opcode.WRITE);
    post(true);
  }

  SendRequest begin(SendRequest.Opcode opcode) {
    return request.begin(opcode, posted + 1);
  }

  /** Posts the request that has been begun, with those bytes. */
  long postFrom(Registration source, int offset, int bytes, boolean signal) {
    if (bytes <= inlineBytes) {
      request.addInline(source.memory(), offset, bytes);
    } else {
      request.add(source, offset, bytes);
    }
    return post(signal);
  }

  /** Some are signalled unasked, since only a completion frees places in the queue. */
  private long post(boolean signal) {
    posted++;
    if (signal || posted - signalled >= depth / SIGNALS_PER_QUEUE) {
      signalled = posted;
    }
    require(pair.post(request.signal(signalled == posted)));
    return posted;
  }

  private int entryAt() {
    return (int) (posted % depth) * RingWr.SLOT_BYTES;
  }

  private static void require(boolean accepted) {
    if (!accepted) {
      throw new Breakage(
          Cause.LINK_LOST,
          "the RDMA device refused a request: see the kernel's log, and connect again");
    }
  }
}
