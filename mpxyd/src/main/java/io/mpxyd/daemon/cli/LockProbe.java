package io.mpxyd.daemon.cli;

import static io.mpxyd.daemon.cli.Libc.C;

import io.mpxyd.channel.NativePaths;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Optional;

/** Asks the kernel who holds a lock file, without taking the lock. */
final class LockProbe implements AutoCloseable {
  static final String BECOME_OWNER = "Run this as root or as the daemon's user";

  // struct flock, on 64-bit Linux.
  private static final int FLOCK_BYTES = 32;
  private static final int TYPE_AT = 0;
  private static final int LENGTH_AT = 16;
  private static final int PID_AT = 24;

  private final Path path;
  private final int descriptor;

  /** The process behind a lock. Its pid is 0 or less if it cannot be seen from here. */
  record Holder(int pid, boolean isDaemon) {
    @Override
    public String toString() {
      return pid > 0 ? "process " + pid : "a process that cannot be seen from here";
    }
  }

  LockProbe(Path path) throws IOException {
    this.path = path;
    descriptor = C.open(NativePaths.bytes(path), Libc.O_NONBLOCK);
    if (descriptor < 0) {
      throw unreadable();
    }
  }

  Optional<Holder> holder() throws IOException {
    ByteBuffer flock = ByteBuffer.allocate(FLOCK_BYTES).order(ByteOrder.nativeOrder());
    flock.putShort(TYPE_AT, Libc.F_WRLCK);
    if (C.fcntl(descriptor, Libc.F_GETLK, flock.array()) < 0) {
      throw unreadable();
    }
    if (flock.getShort(TYPE_AT) == Libc.F_UNLCK) {
      return Optional.empty();
    }
    return Optional.of(
        new Holder(flock.getInt(PID_AT), flock.getLong(LENGTH_AT) == LockFile.LOCKED_BYTES));
  }

  private IOException unreadable() {
    String reason = Libc.lastError(BECOME_OWNER);
    return new IOException("cannot read the lock file %s: %s".formatted(path, reason));
  }

  @Override
  public void close() {
    C.close(descriptor);
  }
}
