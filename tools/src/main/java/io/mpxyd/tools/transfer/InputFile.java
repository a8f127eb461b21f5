package io.mpxyd.tools.transfer;

import io.mpxyd.tools.console.Failure;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.AccessMode;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;

/** A file, pipe or device that is read to its end. A file must not change meanwhile. */
public final class InputFile implements Source {
  private final Path path;
  private final BasicFileAttributes atStart;
  private final FileChannel channel;

  public InputFile(Path path) {
    this.path = path;
    atStart = inspect(path);
    try {
      channel = FileChannel.open(path);
    } catch (IOException e) {
      throw unreadable(path, e);
    }
  }

  /** Fails if the path cannot be sent. It opens nothing, which would disturb a pipe's writer. */
  public static BasicFileAttributes inspect(Path path) {
    try {
      BasicFileAttributes facts = Files.readAttributes(path, BasicFileAttributes.class);
      if (facts.isDirectory()) {
        throw new Failure(path + " is a folder: name a file, or pack the folder with tar");
      }
      path.getFileSystem().provider().checkAccess(path, AccessMode.READ);
      return facts;
    } catch (IOException e) {
      throw unreadable(path, e);
    }
  }

  @Override
  public long expectedBytes() {
    return atStart.size();
  }

  @Override
  public void fill(ByteBuffer buffer) {
    try {
      while (buffer.hasRemaining()) {
        if (channel.read(buffer) < 0) {
          break;
        }
      }
      if (atStart.isRegularFile() && hasChanged()) {
        throw new Failure(
            path + " changed while it was being sent: send it again when it is still");
      }
    } catch (IOException e) {
      throw unreadable(path, e);
    }
  }

  // Renaming, replacing or deleting the path leaves the open file as it was.
  private boolean hasChanged() throws IOException {
    if (channel.size() != atStart.size()) {
      return true;
    }
    try {
      BasicFileAttributes now = Files.readAttributes(path, BasicFileAttributes.class);
      return Objects.equals(now.fileKey(), atStart.fileKey())
          && !now.lastModifiedTime().equals(atStart.lastModifiedTime());
    } catch (NoSuchFileException deleted) {
      return false;
    }
  }

  @Override
  public void close() {
    try {
      channel.close();
    } catch (IOException e) {
      throw unreadable(path, e);
    }
  }

  private static Failure unreadable(Path path, IOException cause) {
    return new Failure("cannot read " + path, cause);
  }
}
