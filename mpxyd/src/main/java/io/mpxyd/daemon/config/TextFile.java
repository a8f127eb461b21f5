package io.mpxyd.daemon.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** Reads the small text files that an administrator edits. */
final class TextFile {
  private static final int MAX_BYTES = 1 << 20;

  /** Byte-order marks, also those that joining two files leaves, and zero-width spaces. */
  private static final Pattern INVISIBLE = Pattern.compile("[\\uFEFF\\u200B]");

  /** Every space but the plain one: tabs, and those that come with text pasted from a web page. */
  private static final Pattern OTHER_SPACE = Pattern.compile("[\\h&&[^ ]]");

  private TextFile() {}

  /** The lines, stripped. Bytes that are not UTF-8 become U+FFFD, which a comment may hold. */
  static List<String> lines(Path file) throws IOException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    }
    if (bytes.length > MAX_BYTES) {
      throw new IOException("it is larger than 1 MiB");
    }
    String text = new String(bytes, UTF_8);
    if (text.indexOf('\0') >= 0) {
      throw new IOException("it holds NUL bytes, so it is not plain text. Save it as UTF-8");
    }
    String visible = INVISIBLE.matcher(text).replaceAll("");
    return OTHER_SPACE.matcher(visible).replaceAll(" ").lines().map(String::strip).toList();
  }
}
