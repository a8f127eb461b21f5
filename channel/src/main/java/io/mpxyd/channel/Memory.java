package io.mpxyd.channel;

import com.kenai.jffi.MemoryIO;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/**
 * Native memory of any size, with bounds-checked access. It is seen through overlapping windows,
 * one per GiB, so that any range of up to 1 GiB lies whole in one ByteBuffer.
 */
public final class Memory {
  private static final int WINDOW_SHIFT = 30;
  private static final int ALIGNMENT = 64;
  private static final byte[] ZEROS = new byte[8 << 10];

  private final long address;
  private final long size;
  private final ByteBuffer[] windows;
  private final ByteBuffer firstWindow;
  private final ByteBuffer[] nativeWindows;

  private Memory(long address, long size, ByteBuffer[] windows) {
    this.address = address;
    this.size = size;
    this.windows = windows;
    firstWindow = windows[0];
    nativeWindows = new ByteBuffer[windows.length];
    for (int i = 0; i < windows.length; i++) {
      nativeWindows[i] = windows[i].duplicate().order(ByteOrder.nativeOrder());
    }
  }

  /** Zeroed private memory, which the garbage collector frees. */
  public static Memory allocate(int bytes) {
    ByteBuffer buffer =
        ByteBuffer.allocateDirect(bytes + 2 * ALIGNMENT).alignedSlice(ALIGNMENT).slice(0, bytes);
    long address = MemoryIO.getInstance().getDirectBufferAddress(buffer);
    return new Memory(address, bytes, new ByteBuffer[] {buffer});
  }

  /** All of a direct buffer, which it keeps reachable. */
  public static Memory of(ByteBuffer buffer) {
    ByteBuffer whole = buffer.duplicate().clear();
    ByteBuffer[] windows = new ByteBuffer[(whole.capacity() >>> WINDOW_SHIFT) + 1];
    for (int i = 0; i < windows.length; i++) {
      windows[i] = whole.slice(i << WINDOW_SHIFT, whole.capacity() - (i << WINDOW_SHIFT));
    }
    long address = MemoryIO.getInstance().getDirectBufferAddress(whole);
    return new Memory(address, whole.capacity(), windows);
  }

  /** An array, which has no address. */
  public static Memory onHeap(byte[] array) {
    return new Memory(0, array.length, new ByteBuffer[] {ByteBuffer.wrap(array)});
  }

  static Memory mappedAt(long address, long size) {
    ByteBuffer[] windows = new ByteBuffer[(int) (size >>> WINDOW_SHIFT) + 1];
    for (int i = 0; i < windows.length; i++) {
      long start = (long) i << WINDOW_SHIFT;
      int bytes = (int) Math.min(size - start, Integer.MAX_VALUE);
      windows[i] = MemoryIO.getInstance().newDirectByteBuffer(address + start, bytes);
    }
    return new Memory(address, size, windows);
  }

  public boolean isOnHeap() {
    return address == 0;
  }

  /** Of one that is on the heap. */
  @SuppressWarnings("ByteBufferBackingArray") // It wraps the whole array.
  public byte[] array() {
    return firstWindow.array();
  }

  public long address() {
    return address;
  }

  public long size() {
    return size;
  }

  /** Whether the range is inside. It subtracts, because offset + length can overflow. */
  public boolean holds(long offset, long length) {
    return offset >= 0 && length >= 0 && offset <= size - length;
  }

  /**
   * The shared big-endian buffer that holds this offset, at {@link #index}. Absolute access only.
   */
  public ByteBuffer window(long offset) {
    return offset >>> WINDOW_SHIFT == 0 ? firstWindow : windows[(int) (offset >>> WINDOW_SHIFT)];
  }

  /** The same in the processor's byte order, which copies words faster. */
  public ByteBuffer nativeWindow(long offset) {
    return nativeWindows[(int) (offset >>> WINDOW_SHIFT)];
  }

  public boolean hasOneWindow() {
    return windows.length == 1;
  }

  public static boolean shareWindow(long offset, long other) {
    return (offset ^ other) >>> WINDOW_SHIFT == 0;
  }

  public static int index(long offset) {
    return (int) offset & ((1 << WINDOW_SHIFT) - 1);
  }

  /** A new view of up to 1 GiB. */
  public ByteBuffer slice(long offset, int length) {
    return window(offset).slice(index(offset), length);
  }

  public void copyFrom(long offset, Memory source, long sourceOffset, int length) {
    window(offset).put(index(offset), source.window(sourceOffset), index(sourceOffset), length);
  }

  /** Stores the final byte after all others, for a program that polls on it. */
  public void copyLastByteLast(long offset, Memory source, long sourceOffset, int length) {
    int last = length - 1;
    byte lastByte = source.window(sourceOffset).get(index(sourceOffset) + last);
    copyFrom(offset, source, sourceOffset, last);
    VarHandle.releaseFence();
    window(offset).put(index(offset) + last, lastByte);
  }

  public void zero(long offset, int length) {
    for (int done = 0; done < length; done += ZEROS.length) {
      window(offset).put(index(offset) + done, ZEROS, 0, Math.min(length - done, ZEROS.length));
    }
  }

  List<ByteBuffer> windows() {
    return List.of(windows);
  }
}
