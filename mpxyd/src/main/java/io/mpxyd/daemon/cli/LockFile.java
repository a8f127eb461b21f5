package io.mpxyd.daemon.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.mpxyd.daemon.config.FileFaults;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.Set;

/**
 * A pid file under a POSIX record lock, which the kernel releases however the daemon ends. The
 * holder must never open the file a second time: closing any descriptor of it drops the lock.
 */
final class LockFile {
  /** "mpxyd" in ASCII. The kernel reports a lock's length, which tells ours from a stranger's. */
  static final long LOCKED_BYTES = 0x6d70787964L;

  private static final int ATTEMPTS = 10;

  private final Path path;
  private final FileChannel channel;
  private final Object identity;

  private LockFile(Path path, FileChannel channel, Object identity) {
    this.path = path;
    this.channel = channel;
    this.identity = identity;
  }

  /** Takes the lock for the rest of this process's life, or says who has it. */
  static LockFile acquire(Path path) throws IOException {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      Optional<LockFile> lock;
      try {
        lock = tryAcquire(path);
      } catch (IOException fault) {
        String why =
            FileFaults.explain(
                fault,
                "Set lock_file to a path in a folder that exists",
                "Set lock_file to a path that this user can write, or remove the key to keep the lock beside the socket");
        throw new IOException("cannot use the lock file " + path + ": " + why, fault);
      }
      if (lock.isPresent()) {
        return lock.get();
      }
      refuseIfHeld(path);
    }
    throw new IOException("the lock file " + path + " keeps being replaced. Set another lock_file");
  }

  private static Optional<LockFile> tryAcquire(Path path) throws IOException {
    Optional<Object> before = identity(path);
    // Whoever can read the file can lock it too, and so keep the daemon from starting.
    FileChannel channel =
        FileChannel.open(
            path,
            Set.of(CREATE, WRITE, NOFOLLOW_LINKS),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    boolean held = false;
    try {
      // A stopping daemon removes the file, so the one that we opened may have lost its name.
      if (before.isEmpty()
          || channel.tryLock(0, LOCKED_BYTES, false) == null
          || !before.equals(identity(path))) {
        return Optional.empty();
      }
      channel.truncate(0);
      channel.write(ByteBuffer.wrap((ProcessHandle.current().pid() + "\n").getBytes(US_ASCII)));
      held = true;
      return Optional.of(new LockFile(path, channel, before.get()));
    } finally {
      if (!held) {
        channel.close();
      }
    }
  }

  private static Optional<Object> identity(Path path) throws IOException {
    try {
      var facts = Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
      if (!facts.isRegularFile()) {
        throw new IOException("it is not a plain file. Set another lock_file");
      }
      return Optional.of(facts.fileKey());
    } catch (NoSuchFileException absent) {
      return Optional.empty();
    }
  }

  static void refuseIfHeld(Path path) throws IOException {
    if (Files.notExists(path)) {
      return;
    }
    try (LockProbe probe = new LockProbe(path)) {
      Optional<LockProbe.Holder> holder = probe.holder();
      if (holder.isPresent()) {
        throw new IOException(
            holder.get().isDaemon()
                ? ("another mpxyd is running as %s and holds %s. Stop it with mpxyd -k, or give"
                        + " this one its own socket_path and lock_file")
                    .formatted(holder.get(), path)
                : "%s, which is not mpxyd, has locked %s. Set another lock_file"
                    .formatted(holder.get(), path));
      }
    }
  }

  Path path() {
    return path;
  }

  /** False once the file has been removed, or has become another daemon's. */
  boolean isInPlace() {
    try {
      return identity(path).equals(Optional.of(identity));
    } catch (IOException unknown) {
      return true;
    }
  }

  void release() throws IOException {
    channel.close();
  }

  /** Removes the file if it is still ours, and keeps the lock. */
  void remove() throws IOException {
    if (isInPlace()) {
      Files.delete(path);
    }
  }
}
