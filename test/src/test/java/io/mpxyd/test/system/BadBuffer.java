package io.mpxyd.test.system;

import static io.mpxyd.channel.Libc.C;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.kenai.jffi.MemoryIO;
import io.mpxyd.channel.Errno;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;

/** A buffer, and what makes it go bad after it has been registered. */
record BadBuffer(ByteBuffer buffer, AutoCloseable spoiler) {
  static final int BYTES = 2 << 20;

  /** The ways to go bad, each with the words by which an error must name it. */
  enum Kind {
    TRUNCATED("cut short"),
    TRUNCATED_PRIVATE("cut short"),
    TRUNCATED_NATIVE("cut short"),
    /** The folder must be a small file system of its own. */
    FULL_DISK("disk is full"),
    CLOSED_ARENA("arena has been closed"),
    CLOSED_FILE_ARENA("arena has been closed");

    final String words;

    Kind(String words) {
      this.words = words;
    }

    BadBuffer make(Path folder) throws Exception {
      Path file = Files.createTempFile(folder, "mapped", "");
      AutoCloseable truncation = () -> Files.write(file, new byte[0]);
      return switch (this) {
        case TRUNCATED -> new BadBuffer(map(file, MapMode.READ_WRITE), truncation);
        case TRUNCATED_PRIVATE ->
            new BadBuffer(map(file, MapMode.PRIVATE).put(0, (byte) 1), truncation);
        case TRUNCATED_NATIVE -> mapNatively();
        case FULL_DISK -> new BadBuffer(map(file, MapMode.READ_WRITE), () -> fill(folder));
        case CLOSED_ARENA -> inArena("Shared");
        case CLOSED_FILE_ARENA -> mapInArena(file);
      };
    }
  }

  /** Java 17 has segments too, in the module jdk.incubator.foreign. */
  static BadBuffer inArena(String sharing) throws Exception {
    AutoCloseable arena = newArena(sharing);
    Object segment =
        isJava17()
            ? foreign("MemorySegment")
                .getMethod("allocateNative", long.class, long.class, foreign("ResourceScope"))
                .invoke(null, BYTES, 8, arena)
            : foreign("Arena")
                .getMethod("allocate", long.class, long.class)
                .invoke(arena, BYTES, 8);
    return new BadBuffer(viewOf(segment), arena);
  }

  static ByteBuffer map(Path file, MapMode mode) throws IOException {
    try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
      return channel.map(mode, 0, BYTES);
    }
  }

  private static BadBuffer mapInArena(Path file) throws Exception {
    AutoCloseable arena = newArena("Shared");
    try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
      Object segment =
          isJava17()
              ? foreign("MemorySegment")
                  .getMethod(
                      "mapFile",
                      Path.class,
                      long.class,
                      long.class,
                      MapMode.class,
                      foreign("ResourceScope"))
                  .invoke(null, file, 0, BYTES, MapMode.READ_WRITE, arena)
              : FileChannel.class
                  .getMethod("map", MapMode.class, long.class, long.class, foreign("Arena"))
                  .invoke(channel, MapMode.READ_WRITE, 0, BYTES, arena);
      return new BadBuffer(viewOf(segment), arena);
    }
  }

  private static BadBuffer mapNatively() throws IOException {
    int fd = Errno.check(C.memfd_create("native", 0), "memfd_create");
    Errno.check(C.ftruncate(fd, BYTES), "ftruncate");
    long address = C.mmap(0, BYTES, 3, 1, fd, 0); // Readable, writable and shared.
    return new BadBuffer(
        MemoryIO.getInstance().newDirectByteBuffer(address, BYTES),
        () -> {
          C.ftruncate(fd, 0);
          C.close(fd);
        });
  }

  private static void fill(Path folder) throws IOException {
    long room = Files.getFileStore(folder).getUsableSpace();
    Files.write(Files.createTempFile(folder, "filler", ""), new byte[Math.toIntExact(room)]);
  }

  private static AutoCloseable newArena(String sharing) throws Exception {
    return (AutoCloseable)
        (isJava17()
                ? foreign("ResourceScope").getMethod("new" + sharing + "Scope")
                : foreign("Arena").getMethod("of" + sharing))
            .invoke(null);
  }

  private static ByteBuffer viewOf(Object segment) throws Exception {
    return (ByteBuffer) foreign("MemorySegment").getMethod("asByteBuffer").invoke(segment);
  }

  private static Class<?> foreign(String name) throws ClassNotFoundException {
    return Class.forName((isJava17() ? "jdk.incubator.foreign." : "java.lang.foreign.") + name);
  }

  private static boolean isJava17() {
    return Runtime.version().feature() == 17;
  }
}
