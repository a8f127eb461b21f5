package io.mpxyd.daemon.device;

import io.mpxyd.channel.Memory;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A reusable description of one request for a send queue. It starts afresh at {@link #begin}. */
public final class SendRequest {
  public static final int MAX_SEGMENTS = 8;

  /** With its number in verbs. */
  public enum Opcode {
    WRITE(0),
    WRITE_WITH_IMMEDIATE(1),
    SEND(2),
    SEND_WITH_IMMEDIATE(3),
    READ(4);

    public final int code;

    Opcode(int code) {
      this.code = code;
    }
  }

  private final Memory[] memories = new Memory[MAX_SEGMENTS];
  private final @Nullable Registration[] registrations = new Registration[MAX_SEGMENTS];
  private final long[] offsets = new long[MAX_SEGMENTS];
  private final int[] lengths = new int[MAX_SEGMENTS];
  private Opcode opcode = Opcode.SEND;
  private long id;
  private int segments;
  private boolean signalled;
  private boolean inline;
  private int immediate;
  private long remoteAddress;
  private int remoteKey;
  private @Nullable AddressHandle handle;
  private int remoteNumber;

  /** Unsignalled, and with no bytes. */
  public SendRequest begin(Opcode kind, long requestId) {
    opcode = kind;
    id = requestId;
    segments = 0;
    signalled = false;
    inline = false;
    immediate = 0;
    handle = null;
    return remote(0, 0);
  }

  /** The offset is in the registration's memory. An empty range is left out. */
  public SendRequest add(Registration registration, long offset, int length) {
    return add(registration.memory(), registration, offset, length);
  }

  /** Makes the whole request inline: its bytes are copied when it is posted, and need no key. */
  public SendRequest addInline(Memory memory, long offset, int length) {
    inline |= length > 0;
    return add(memory, null, offset, length);
  }

  public SendRequest signal(boolean wanted) {
    signalled = wanted;
    return this;
  }

  /** The four bytes on the wire, read as a big-endian number. */
  public SendRequest immediate(int value) {
    immediate = value;
    return this;
  }

  /** For a WRITE or a READ. */
  public SendRequest remote(long address, int key) {
    remoteAddress = address;
    remoteKey = key;
    return this;
  }

  /** For a datagram, which goes with the queue key of the pair that sends it. */
  public SendRequest to(AddressHandle port, int queuePair) {
    handle = port;
    remoteNumber = queuePair;
    return this;
  }

  public Opcode opcode() {
    return opcode;
  }

  public long id() {
    return id;
  }

  public int segments() {
    return segments;
  }

  public Memory memory(int segment) {
    return memories[segment];
  }

  /** Only of a request that is not inline. */
  public Registration registration(int segment) {
    return Objects.requireNonNull(registrations[segment]);
  }

  public long offset(int segment) {
    return offsets[segment];
  }

  public int length(int segment) {
    return lengths[segment];
  }

  public boolean isSignalled() {
    return signalled;
  }

  public boolean isInline() {
    return inline;
  }

  public int immediate() {
    return immediate;
  }

  public long remoteAddress() {
    return remoteAddress;
  }

  public int remoteKey() {
    return remoteKey;
  }

  public @Nullable AddressHandle handle() {
    return handle;
  }

  public int remoteNumber() {
    return remoteNumber;
  }

  private SendRequest add(Memory memory, @Nullable Registration keys, long offset, int length) {
    // An inline range is copied by native code, which checks nothing.
    Objects.checkFromIndexSize(offset, length, memory.size());
    if (length > 0) {
      memories[segments] = memory;
      registrations[segments] = keys;
      offsets[segments] = offset;
      lengths[segments++] = length;
    }
    return this;
  }
}
