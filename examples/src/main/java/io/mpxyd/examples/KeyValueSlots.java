package io.mpxyd.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Optional;

/**
 * The key-value table's layout: open addressing, with one "key=value" entry to a slot, or none.
 *
 * <p>A READ is not atomic, so one that meets an update may see some old bytes and some new. Each
 * slot therefore starts with a digest of its rest, which a mixture does not match.
 */
final class KeyValueSlots {
  static final int COUNT = 1024;
  static final int BYTES = 256;
  static final int DIGEST_BYTES = 32;
  static final int LONGEST_ENTRY = BYTES - DIGEST_BYTES - 1;

  private KeyValueSlots() {}

  /** Where to look for the key at that attempt. Entries never move, and are never removed. */
  static int offset(String key, int attempt) {
    return Math.floorMod(key.hashCode() + attempt, COUNT) * BYTES;
  }

  static byte[] encode(byte[] entry) {
    ByteBuffer slot = ByteBuffer.allocate(BYTES);
    slot.position(DIGEST_BYTES).put((byte) entry.length).put(entry);
    return slot.put(0, digest(slot)).array();
  }

  /** The slot's entry, which is "" if it is free. Empty if it was read in mid-update. */
  static Optional<String> decode(ByteBuffer slot) {
    if (!slot.slice(0, DIGEST_BYTES).equals(ByteBuffer.wrap(digest(slot)))) {
      return Optional.empty();
    }
    int length = Byte.toUnsignedInt(slot.get(DIGEST_BYTES));
    return Optional.of(UTF_8.decode(slot.slice(DIGEST_BYTES + 1, length)).toString());
  }

  private static byte[] digest(ByteBuffer slot) {
    try {
      MessageDigest sha = MessageDigest.getInstance("SHA-256");
      sha.update(slot.slice(DIGEST_BYTES, BYTES - DIGEST_BYTES));
      return sha.digest();
    } catch (NoSuchAlgorithmException impossible) {
      throw new AssertionError("every JVM has SHA-256", impossible);
    }
  }
}
