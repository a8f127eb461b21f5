package io.mpxyd.channel;

import java.nio.charset.Charset;
import java.nio.file.Path;

/** Paths for the C library. They are encoded as Java does, which is not always UTF-8. */
public final class NativePaths {
  private NativePaths() {}

  /** The bytes by which the kernel knows the path, and a final NUL. */
  public static byte[] bytes(Path path) {
    return (path + "\0").getBytes(Charset.forName(System.getProperty("sun.jnu.encoding")));
  }
}
