package io.mpxyd.channel;

import com.kenai.jffi.ObjectParameterInfo;
import com.kenai.jffi.ObjectParameterStrategy;
import com.kenai.jffi.ObjectParameterType;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;

/** How a {@link NativeFunction} is passed a pointer to something on the heap. */
final class HeapArgument extends ObjectParameterStrategy<Object> {
  private static final int COPIED = ObjectParameterInfo.IN | ObjectParameterInfo.OUT;

  // Arrays, which are copied there and back.
  static final HeapArgument BYTES = new HeapArgument(ObjectParameterType.BYTE, COPIED);
  static final HeapArgument INTS = new HeapArgument(ObjectParameterType.INT, COPIED);
  static final HeapArgument LONGS = new HeapArgument(ObjectParameterType.LONG, COPIED);

  /** A buffer on the heap. It is used in place, from its position on. */
  static final HeapArgument PINNED =
      new HeapArgument(ObjectParameterType.BYTE, COPIED | ObjectParameterInfo.PINNED);

  record Place(HeapArgument kind, ObjectParameterInfo info) {}

  private final Place[] places = new Place[5];

  private HeapArgument(ObjectParameterType.ComponentType element, int flags) {
    super(HEAP, ObjectParameterType.create(ObjectParameterType.ARRAY, element));
    for (int i = 0; i < places.length; i++) {
      places[i] = new Place(this, ObjectParameterInfo.create(i, flags));
    }
  }

  /** As the argument with that index. */
  Place at(int index) {
    return places[index];
  }

  @Override
  public long address(Object argument) {
    throw new UnsupportedOperationException("what is on the heap has no address");
  }

  @Override
  @SuppressWarnings("ByteBufferBackingArray") // The next method gives the offset.
  public Object object(Object argument) {
    return argument instanceof ByteBuffer buffer ? buffer.array() : argument;
  }

  @Override
  public int offset(Object argument) {
    return argument instanceof ByteBuffer buffer ? buffer.arrayOffset() + buffer.position() : 0;
  }

  @Override
  public int length(Object argument) {
    return argument instanceof ByteBuffer buffer ? buffer.remaining() : Array.getLength(argument);
  }
}
