package io.mpxyd.channel;

import com.kenai.jffi.CallContext;
import com.kenai.jffi.Invoker;
import com.kenai.jffi.Library;
import com.kenai.jffi.Type;

/**
 * A function of the C library. jnr-ffi would bind it for us, but takes a fifth of a second to
 * start. Both processors pass six words in registers, and a function ignores those that it does not
 * take.
 */
final class NativeFunction {
  private static final Library PROCESS = Library.getDefault();
  private static final Invoker INVOKER = Invoker.getInstance();
  private static final Type WORD = Type.SINT64;
  private static final CallContext SIX_WORDS =
      new CallContext(WORD, WORD, WORD, WORD, WORD, WORD, WORD);

  private final long address;

  NativeFunction(String name) {
    address = PROCESS.getSymbolAddress(name);
    if (address == 0) {
      throw new UnsatisfiedLinkError("this C library lacks " + name + ": use a newer one");
    }
  }

  long call(long a, long b, long c) {
    return call(a, b, c, 0, 0, 0);
  }

  long call(long a, long b, long c, long d, long e, long f) {
    return INVOKER.invokeN6(SIX_WORDS, address, a, b, c, d, e, f);
  }

  /** The object's address takes the place of one word. */
  long call(long a, long b, long c, long d, long e, HeapArgument.Place place, Object object) {
    return INVOKER.invokeN6O1(
        SIX_WORDS, address, a, b, c, d, e, 0, object, place.kind(), place.info());
  }

  long call(
      long a,
      long b,
      long c,
      long d,
      HeapArgument.Place place,
      Object object,
      HeapArgument.Place otherPlace,
      Object other) {
    return INVOKER.invokeN6O2(
        SIX_WORDS,
        address,
        a,
        b,
        c,
        d,
        0,
        0,
        object,
        place.kind(),
        place.info(),
        other,
        otherPlace.kind(),
        otherPlace.info());
  }
}
