package io.mpxyd.provider;

import io.mpxyd.channel.FragileMemory;
import io.mpxyd.channel.Memory;
import java.lang.reflect.Method;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.Optional;

/** How a region's memory can go bad while the region is open. */
enum Hazard {
  NONE,
  /** The program can close its arena. */
  CLOSING,
  /** Its pages can vanish, as a mapped file's can. It may have an arena too. */
  FAULTING;

  /** The way from a buffer to its segment's scope, where this JVM has segments. */
  private record Segments(Method ofBuffer, Method scope) {}

  private static final Optional<Segments> SEGMENTS =
      segments("java.lang.foreign.MemorySegment", "ofBuffer", Buffer.class)
          .or(
              () ->
                  segments(
                      "jdk.incubator.foreign.MemorySegment", "ofByteBuffer", ByteBuffer.class));

  private static final ByteBuffer NOWHERE = ByteBuffer.allocate(0);

  /** Refuses a buffer that the library's threads could never use. */
  static Hazard of(ByteBuffer buffer, Memory memory) {
    String scope = SEGMENTS.map(segments -> scopeOf(segments, buffer)).orElse("");
    if (scope.startsWith("Confined")) {
      throw Checks.invalid(
          "a buffer of a confined arena cannot be registered, as threads of the library copy its"
              + " bytes: use Arena.ofShared or Arena.ofAuto");
    }
    if (isFreed(memory)) {
      throw Checks.invalid("this buffer's arena has been closed: register one whose arena is open");
    }
    if (FragileMemory.canFault(buffer, memory)) {
      return FAULTING;
    }
    return scope.startsWith("Shared") ? CLOSING : NONE;
  }

  /** An empty copy checks the arena, and touches no page. */
  static boolean isFreed(Memory memory) {
    try {
      NOWHERE.put(0, memory.window(0), 0, 0);
      return false;
    } catch (IllegalStateException closed) {
      return true;
    }
  }

  /** No call says whether a scope can be closed, but its class does. */
  private static String scopeOf(Segments segments, ByteBuffer buffer) {
    try {
      return segments
          .scope()
          .invoke(segments.ofBuffer().invoke(null, buffer))
          .getClass()
          .getSimpleName();
    } catch (ReflectiveOperationException closed) {
      return "Shared";
    }
  }

  private static Optional<Segments> segments(String type, String ofBuffer, Class<?> parameter) {
    try {
      Class<?> segment = Class.forName(type);
      return Optional.of(
          new Segments(segment.getMethod(ofBuffer, parameter), segment.getMethod("scope")));
    } catch (ReflectiveOperationException absent) {
      return Optional.empty();
    }
  }
}
