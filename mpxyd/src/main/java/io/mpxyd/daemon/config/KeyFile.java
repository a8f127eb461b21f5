package io.mpxyd.daemon.config;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.mpxyd.protocol.Text;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;

/** The cluster keys: one to a line, each 64 hexadecimal digits. A # starts a comment. */
public final class KeyFile {
  private static final int KEY_BYTES = 32;
  private static final int MAX_KEYS = 16;

  private KeyFile() {}

  /**
   * Writes a new file of one random key, which only its owner can read.
   *
   * @throws IOException with the cause and the remedy; an existing file is left as it is
   */
  public static void generate(Path file) throws IOException {
    byte[] key = new byte[KEY_BYTES];
    new SecureRandom().nextBytes(key);
    try (FileChannel out = create(file)) {
      try {
        Channels.newOutputStream(out)
            .write((HexFormat.of().formatHex(key) + "\n").getBytes(US_ASCII));
        out.force(true);
      } catch (IOException fault) {
        Files.deleteIfExists(file);
        throw cannotMake(file, fault);
      }
    }
  }

  private static FileChannel create(Path file) throws IOException {
    try {
      return FileChannel.open(
          file,
          Set.of(CREATE_NEW, WRITE),
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    } catch (FileAlreadyExistsException fault) {
      throw new IOException(
          name(file) + " exists, and a key is never overwritten. Name a new file", fault);
    } catch (IOException fault) {
      throw cannotMake(file, fault);
    }
  }

  /**
   * Reads the keys, in the file's order.
   *
   * @throws IOException with the cause and the remedy, and never with any of the file's content
   */
  public static List<SecretKey> read(Path file) throws IOException {
    List<String> lines;
    try {
      lines = TextFile.lines(file);
    } catch (IOException fault) {
      throw cannot(
          "read",
          file,
          fault,
          "Copy the cluster's key there, or make one with mpxy keygen",
          "Make the daemon's user its owner, and let that user enter its folder");
    }
    List<SecretKey> keys = new ArrayList<>();
    for (int index = 0; index < lines.size(); index++) {
      String digits = lines.get(index).split("#", 2)[0].strip();
      if (!digits.isEmpty()) {
        keys.add(parse(digits, name(file) + ":" + (index + 1)));
      }
    }
    if (keys.isEmpty()) {
      throw new IOException(
          name(file) + " holds no key. Copy the cluster's key there, or make one with mpxy keygen");
    }
    if (keys.size() > MAX_KEYS) {
      throw new IOException(
          "%s holds %s keys, and at most %s are allowed. Remove those that no host signs with"
              .formatted(name(file), keys.size(), MAX_KEYS));
    }
    return List.copyOf(keys);
  }

  /** Whoever can read the key, or write one of their own, can pose as any host and any user. */
  static void requirePrivate(Path file) throws IOException {
    Set<PosixFilePermission> mode = Files.getPosixFilePermissions(file);
    boolean readable = mode.contains(PosixFilePermission.OTHERS_READ);
    if (readable || mode.contains(PosixFilePermission.OTHERS_WRITE)) {
      throw new IOException(
          "every user can %s %s. Run chmod 600 on it, and change the key if another may know it"
              .formatted(readable ? "read" : "write", name(file)));
    }
  }

  private static SecretKey parse(String digits, String place) throws IOException {
    boolean hex = digits.chars().allMatch(HexFormat::isHexDigit);
    if (!hex || digits.length() != 2 * KEY_BYTES) {
      throw new IOException(
          ("%s: a key is %s hexadecimal digits on a line of its own, but this line has %s."
                  + " Copy the key again, or make one with mpxy keygen")
              .formatted(place, 2 * KEY_BYTES, hex ? digits.length() : "other characters"));
    }
    return new SecretKeySpec(HexFormat.of().parseHex(digits), "HmacSHA256");
  }

  private static IOException cannotMake(Path file, IOException fault) {
    return cannot(
        "create", file, fault, "Create its folder", "Name a file in a folder that you can write");
  }

  private static IOException cannot(
      String verb, Path file, IOException fault, String ifMissing, String ifForbidden) {
    return new IOException(
        "cannot %s the key file %s: %s"
            .formatted(verb, name(file), FileFaults.explain(fault, ifMissing, ifForbidden)),
        fault);
  }

  private static String name(Path file) {
    return Text.printable(file.toString());
  }
}
