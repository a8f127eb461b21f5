package io.mpxyd.channel;

import java.nio.charset.Charset;
import java.nio.file.Path;

/** Paths for the C library. jnr would encode them in the default charset, and not as Java does. */
public final class NativePaths {
  private NativePaths() {}

  /** The bytes by which the kernel knows the path, and a final NUL. */
  public static byte[] bytes(Path path) {
    return (path + "\0").getBytes(Charset.forName(System.getProperty("sun.jnu.encoding")));
  }
}
