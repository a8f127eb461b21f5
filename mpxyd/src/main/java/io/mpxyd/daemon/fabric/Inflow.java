package io.mpxyd.daemon.fabric;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.memory.Spans;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** What a link has read, from the payload of a frame on. */
public interface Inflow {
  ByteBuffer buffer();

  /** The same bytes. */
  Memory memory();

  /** Where the payload goes on in the buffer. */
  int position();

  /** The bytes from there on, which may reach past the frame's end. */
  int available();

  /** So many of those have been used where they lie. */
  void skip(int bytes);

  /** At the end of a frame: so have whole frames of the same connection. */
  void skipFrames(int bytes);

  /** To be filled in before {@link #land}. */
  Spans target();

  /** The next bytes go to the target, however long they take to come. Null discards them. */
  void land(@Nullable Landing landing, int bytes);
}
