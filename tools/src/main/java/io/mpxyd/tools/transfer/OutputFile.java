package io.mpxyd.tools.transfer;

import io.mpxyd.tools.console.Failure;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.AccessMode;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.concurrent.ThreadLocalRandom;

/** Fills a hidden file beside the target, which takes the target's place only when it is whole. */
final class OutputFile implements Sink {
  private final Path name;
  private final Path target;
  private final Path partial;
  private final FileChannel channel;

  OutputFile(Path name) {
    this.name = name;
    try {
      target = resolve(name);
      partial =
          target.resolveSibling(
              ".mpxy-%016x.part".formatted(ThreadLocalRandom.current().nextLong()));
      partial.toFile().deleteOnExit();
      channel = FileChannel.open(partial, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
      if (Files.exists(target)) {
        Files.setPosixFilePermissions(partial, Files.getPosixFilePermissions(target));
      }
    } catch (IOException e) {
      throw unwritable(e);
    }
  }

  private static Path resolve(Path name) throws IOException {
    BasicFileAttributes facts;
    try {
      facts = Files.readAttributes(name, BasicFileAttributes.class);
    } catch (NoSuchFileException isNew) {
      return name.toAbsolutePath();
    }
    if (!facts.isRegularFile()) {
      String kind = facts.isDirectory() ? "a folder" : "a pipe or a device";
      throw new Failure(name + " is " + kind + ": give --out the name of a file");
    }
    name.getFileSystem().provider().checkAccess(name, AccessMode.WRITE);
    return name.toRealPath();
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
      channel.force(true);
      channel.close();
      Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw unwritable(e);
    }
  }

  @Override
  public void close() {
    try (channel) {
      Files.deleteIfExists(partial);
    } catch (IOException e) {
      throw new Failure("cannot remove " + partial, e);
    }
  }

  private Failure unwritable(IOException cause) {
    return new Failure("cannot write " + name, cause);
  }
}
