package io.mpxyd.test.soak;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Region;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;

/** A conversation's region, and the file that it is a mapping of, if any. */
record Backing(Region region, FileChannel file) implements AutoCloseable {
  /** All but the first go through staging, and copies of the last can fail. */
  enum Kind {
    ALLOCATED,
    DIRECT_BUFFER,
    MAPPED_FILE
  }

  static Backing of(Adapter adapter, Kind kind, int bytes) {
    try {
      return switch (kind) {
        case ALLOCATED -> new Backing(adapter.allocate(bytes), null);
        case DIRECT_BUFFER -> new Backing(adapter.register(ByteBuffer.allocateDirect(bytes)), null);
        case MAPPED_FILE -> ofFile(adapter, bytes);
      };
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  void cutTo(int bytes) {
    try {
      file.truncate(bytes);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  @Override
  public void close() {
    try (file) {
      region.close();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static Backing ofFile(Adapter adapter, int bytes) throws IOException {
    FileChannel file =
        FileChannel.open(Files.createTempFile("soak-", ".region"), READ, WRITE, DELETE_ON_CLOSE);
    try {
      return new Backing(
          adapter.register(file.map(FileChannel.MapMode.READ_WRITE, 0, bytes)), file);
    } catch (IOException | RuntimeException failure) {
      file.close();
      throw failure;
    }
  }
}
