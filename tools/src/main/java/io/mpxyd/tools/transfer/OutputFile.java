package io.mpxyd.tools.transfer;

import io.mpxyd.tools.console.Failure;
import io.mpxyd.tools.files.Replacement;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.AccessMode;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.concurrent.ThreadLocalRandom;

/** Fills a hidden file beside the target, which takes the target's place only when it is whole. */
final class OutputFile implements Sink {
  private static final int MAX_LINKS = 40;

  private final Path name;
  private final Path target;
  private final Path partial;
  private final Replacement replacement;
  private final FileChannel channel;

  /** Fails now if the target could not be replaced at the end. */
  OutputFile(Path name) {
    this.name = name;
    try {
      target = resolve(name);
      partial =
          target.resolveSibling(
              ".mpxy-%016x.part".formatted(ThreadLocalRandom.current().nextLong()));
      partial.toFile().deleteOnExit();
      replacement = new Replacement(partial, Files.exists(target) ? 0600 : 0666);
      channel = replacement.open();
    } catch (IOException e) {
      throw unwritable(e);
    }
    try {
      prepareToReplace(0777);
    } catch (Failure refusal) {
      try (OutputFile discarded = this) {
        throw refusal;
      }
    }
  }

  private static Path resolve(Path name) throws IOException {
    BasicFileAttributes facts;
    try {
      facts = Files.readAttributes(name, BasicFileAttributes.class);
    } catch (NoSuchFileException isNew) {
      Path end = name.toAbsolutePath();
      for (int links = 0; links < MAX_LINKS && Files.isSymbolicLink(end); links++) {
        end = end.resolveSibling(Files.readSymbolicLink(end));
      }
      return end;
    }
    if (!facts.isRegularFile()) {
      String kind = facts.isDirectory() ? "a folder" : "a pipe or a device";
      throw new Failure(name + " is " + kind + ": give --out the name of a file");
    }
    name.getFileSystem().provider().checkAccess(name, AccessMode.WRITE);
    if (Replacement.isMountPoint(name)) {
      throw new Failure(
          name + " is a mount point, and so cannot be replaced: mount its folder instead");
    }
    return name.toRealPath();
  }

  private void prepareToReplace(int modeBits) {
    boolean exists = Files.exists(target);
    try {
      if (exists) {
        replacement.imitate(target, modeBits);
      }
    } catch (IOException e) {
      throw new Failure(
          "cannot replace %s (run as its owner or as root, or name a new file), because a new file cannot be given its owner, group and mode"
              .formatted(name),
          e);
    }
    try {
      Replacement.requireRemovable(exists ? target : partial);
    } catch (IOException e) {
      throw new Failure("cannot replace " + name + " (see lsattr, for it and its folder)", e);
    }
  }

  @Override
  public void write(ByteBuffer bytes) {
    try {
      while (bytes.hasRemaining()) {
        channel.write(bytes);
      }
    } catch (IOException e) {
      throw unwritable(e);
    }
  }

  @Override
  public void commit() {
    try {
      // Again, as the target may have changed, and writing clears the set-id bits.
      prepareToReplace(07777);
      channel.force(true);
      channel.close();
      Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
      flushFolder();
    } catch (IOException e) {
      throw unwritable(e);
    }
  }

  /** So that the new name outlasts a loss of power. A drop box cannot be opened for that. */
  private void flushFolder() throws IOException {
    Path folder = target.resolveSibling(".");
    if (Files.isReadable(folder)) {
      try (FileChannel entries = FileChannel.open(folder)) {
        entries.force(true);
      }
    }
  }

  @Override
  public void close() {
    try (channel;
        replacement) {
      Files.deleteIfExists(partial);
    } catch (IOException e) {
      throw new Failure("cannot remove " + partial, e);
    }
  }

  private Failure unwritable(IOException cause) {
    return new Failure("cannot write " + name, cause);
  }
}
