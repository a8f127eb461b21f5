package io.mpxyd.channel;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;

/**
 * A single-producer ring in shared memory, as either side sees it. Little-endian.
 *
 * <pre>
 *   0  wake word (u32): odd while a client thread sleeps on it
 *   4  unwatched (u32): 1 while the daemon wants the doorbell for the client's next move
 *   8  blocked (u32): 1 while a finished request waits for room in its completion queue
 *  12  sleeps (u32): counts the client's requests for a wake-up, for a peer that cannot clear one
 *  16  notify (u64): 0, or the notifier that is to hear of the next move, with a tag above it
 *  24  patient (u32): 1 while a sender need not be woken before half of the ring has left
 *  64  produced (u64): entries written; the client's in a work ring, the daemon's in a completion ring
 * 128  released (u64): entries finished with; written by the other side
 * 192  the slots
 * </pre>
 *
 * <p>All wake-ups are a volatile store followed by a volatile load on each side, or fenced as those
 * are. With only release and acquire, a store can pass the load and the wake-up is lost.
 */
public final class Ring {
  public static final int HEADER_BYTES = 192;
  public static final int ALIGNMENT = 64;
  public static final int TAGS = 1 << 18;

  public static final int WAKE_AT = 0;
  public static final int UNWATCHED_AT = 4;
  public static final int BLOCKED_AT = 8;
  public static final int SLEEPS_AT = 12;
  public static final int NOTIFY_AT = 16;
  public static final int PATIENT_AT = 24;
  public static final int PRODUCED_AT = 64;
  public static final int RELEASED_AT = 128;
  private static final VarHandle INT =
      MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  static {
    // Java 17 inlines no access through those handles until this class has been loaded.
    Class.forName(Object.class.getModule(), "jdk.internal.access.foreign.MemorySegmentProxy");
  }

  private final ByteBuffer bytes;
  private final LongBuffer words;
  private final long address;
  private final int slots;
  private final int slotBytes;

  /** The offset is aligned, and slots is a power of two. */
  public Ring(Memory memory, long offset, int slots, int slotBytes) {
    this.bytes = memory.slice(offset, sizeOf(slots, slotBytes)).order(ByteOrder.LITTLE_ENDIAN);
    this.words = bytes.asLongBuffer();
    this.address = memory.address() + offset;
    this.slots = slots;
    this.slotBytes = slotBytes;
  }

  public static int sizeOf(int slots, int slotBytes) {
    return HEADER_BYTES + slots * slotBytes;
  }

  public ByteBuffer bytes() {
    return bytes;
  }

  /** The same memory. An access to it takes half the instructions, which counts for a post. */
  public LongBuffer words() {
    return words;
  }

  public int slots() {
    return slots;
  }

  /** Where in {@link #bytes} the entry with that position lies. Positions count from 0. */
  public int slotAt(long position) {
    return HEADER_BYTES + ((int) position & (slots - 1)) * slotBytes;
  }

  /** Likewise in {@link #words}. */
  public int wordAt(long position) {
    return HEADER_BYTES / Long.BYTES + ((int) position & (slots - 1)) * (slotBytes >> 3);
  }

  /**
   * Copies up to so many slots into the array, and returns how many: it stops where the ring wraps.
   * A loop over an array is several times as fast as one over a buffer.
   */
  public int copySlots(long position, int most, long[] target) {
    int count = inARow(position, most);
    words.get(wordAt(position), target, 0, count * slotBytes / Long.BYTES);
    return count;
  }

  /** Fills so many slots from the array. */
  public void fillSlots(long position, int count, long[] source) {
    int slotWords = slotBytes / Long.BYTES;
    int first = inARow(position, count) * slotWords;
    words.put(wordAt(position), source, 0, first);
    words.put(HEADER_BYTES / Long.BYTES, source, first, count * slotWords - first);
  }

  /** How many of those slots lie before the ring wraps. */
  public int inARow(long position, int most) {
    return Math.min(most, slots - ((int) position & (slots - 1)));
  }

  /** Prepares used memory. The wake word stays, as a thread of its last user may yet touch it. */
  public void reset() {
    bytes.putInt(UNWATCHED_AT, 0).putInt(BLOCKED_AT, 0);
    bytes.putLong(NOTIFY_AT, 0).putLong(PRODUCED_AT, 0).putLong(RELEASED_AT, 0);
  }

  public long produced() {
    return (long) LONG.getVolatile(bytes, PRODUCED_AT);
  }

  public void produce(long position) {
    LONG.setVolatile(bytes, PRODUCED_AT, position);
  }

  public long released() {
    return (long) LONG.getVolatile(bytes, RELEASED_AT);
  }

  public void release(long position) {
    LONG.setVolatile(bytes, RELEASED_AT, position);
  }

  /** The daemon's side. After asking, it must look at the client's position once more. */
  public void askForDoorbell(boolean wanted) {
    INT.setVolatile(bytes, UNWATCHED_AT, wanted ? 1 : 0);
  }

  /** The client's side, after it has moved its position: whether it must ring the doorbell. */
  public boolean claimDoorbell() {
    return (int) INT.getVolatile(bytes, UNWATCHED_AT) != 0
        && (int) INT.getAndSet(bytes, UNWATCHED_AT, 0) != 0;
  }

  /** As {@link #produce} and then {@link #claimDoorbell}, with fences for their ordering. */
  public boolean produceAndClaimDoorbell(long position) {
    LongBuffer header = words;
    VarHandle.releaseFence();
    header.put(PRODUCED_AT / Long.BYTES, position);
    VarHandle.fullFence();
    return header.get(UNWATCHED_AT / Long.BYTES) >>> Integer.SIZE != 0 && claimDoorbell();
  }

  public boolean isBlocked() {
    return (int) INT.getVolatile(bytes, BLOCKED_AT) != 0;
  }

  public void setBlocked(boolean blocked) {
    INT.setVolatile(bytes, BLOCKED_AT, blocked ? 1 : 0);
  }

  public boolean isPatient() {
    return (int) INT.getVolatile(bytes, PATIENT_AT) != 0;
  }

  public void setPatient(boolean patient) {
    INT.setVolatile(bytes, PATIENT_AT, patient ? 1 : 0);
  }

  public int sleeps() {
    return (int) INT.getVolatile(bytes, SLEEPS_AT);
  }

  public long wakeAddress() {
    return address + WAKE_AT;
  }

  /** Returns the value to sleep on. The caller must check its condition once more first. */
  public int announceSleep() {
    int word = (int) INT.getAndBitwiseOr(bytes, WAKE_AT, 1) | 1;
    countSleep();
    return word;
  }

  private void countSleep() {
    var unused = (int) INT.getAndAdd(bytes, SLEEPS_AT, 1);
  }

  /** Whether the caller must wake sleepers. If the swap fails, another waker has won. */
  public boolean claimSleepers() {
    int word = (int) INT.getVolatile(bytes, WAKE_AT);
    return (word & 1) != 0 && (boolean) INT.compareAndSet(bytes, WAKE_AT, word, word + 1);
  }

  /** Asks for one notice. The caller must then check its condition once more. */
  public void askForNotice(int notifier, int tag) {
    LONG.setVolatile(bytes, NOTIFY_AT, (long) tag << 32 | Integer.toUnsignedLong(notifier));
    countSleep();
  }

  /** The daemon's side, after it has moved the ring: the notice that it must send, or 0. */
  public long claimNotice() {
    return (long) LONG.getVolatile(bytes, NOTIFY_AT) == 0
        ? 0
        : (long) LONG.getAndSet(bytes, NOTIFY_AT, 0L);
  }

  /** Of a completion ring: whether only an entry that has failed or is solicited is to be told. */
  public boolean awaitsUrgentEntry() {
    return (long) LONG.getVolatile(bytes, NOTIFY_AT) < 0;
  }

  public static int notifierOf(long notice) {
    return (int) notice;
  }

  public static int tagOf(long notice) {
    return (int) (notice >>> 32) & (TAGS - 1);
  }
}
