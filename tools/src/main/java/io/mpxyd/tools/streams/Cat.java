package io.mpxyd.tools.streams;

import io.mpxyd.provider.ByteStream;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.console.Failure;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Joins standard input and output to a stream, until both directions have ended. */
public final class Cat {
  private static final int LOOK_MS = 100;

  private final ByteStream stream;
  private volatile @Nullable RuntimeException sendFailure;

  private Cat(ByteStream stream) {
    this.stream = stream;
  }

  /** After a failure here the peer fails too, and does not take what it has for all. */
  public static void join(ByteStream stream) {
    try {
      new Cat(stream).run();
    } catch (RuntimeException failure) {
      stream.abort();
      throw failure;
    }
  }

  private void run() {
    Thread sender = Pump.start(this::send);
    try {
      FileChannel output = new FileOutputStream(FileDescriptor.out).getChannel();
      Optional<IOException> unwritten = Pump.run(stream, output);
      if (unwritten.isPresent()) {
        throw new Failure("cannot write to standard output", unwritten.get());
      }
      output.close();
      // Nobody expects to have to end a terminal's input.
      while (sender.isAlive() && !Console.isTerminal(0) && peerListens()) {
        sender.join(LOOK_MS);
      }
      sender.join(LOOK_MS);
    } catch (IOException | InterruptedException failure) {
      throw sendFailure != null ? sendFailure : new Failure(String.valueOf(failure.getMessage()));
    }
    if (sendFailure != null) {
      throw sendFailure;
    }
    stream.disconnect(Guests.FOR_EVER);
  }

  private void send() {
    try {
      Optional<IOException> unsent =
          Pump.run(new FileInputStream(FileDescriptor.in).getChannel(), stream);
      if (unsent.isPresent()) {
        sendFailure = new Failure("not all was sent", unsent.get());
      } else {
        stream.shutdownOutput();
      }
    } catch (IOException failure) {
      sendFailure = new Failure("cannot read standard input", failure);
      stream.abort();
    } catch (ProxyException closed) {
      // The other direction has failed, and says why.
    }
  }

  private boolean peerListens() {
    try {
      stream.write(ByteBuffer.allocate(0), Duration.ZERO);
      return true;
    } catch (ProxyException ended) {
      if (ended.code() == ErrorCode.DISCONNECTED || ended.code() == ErrorCode.CLOSED) {
        return false;
      }
      throw ended;
    }
  }
}
