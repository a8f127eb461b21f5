package io.mpxyd.protocol.link;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Seals, or else opens, the records of one direction of a link: a Noise CipherState on AES-256-GCM.
 * It works on heap arrays, where the JDK's cipher is fastest.
 */
public final class RecordCipher {
  /** Before each record, and not counted in it. */
  public static final int LENGTH_BYTES = 2;

  public static final int TAG_BYTES = 16;
  public static final int MAX_TEXT_BYTES = 0xffff - TAG_BYTES;

  /** At most 256 MiB, a thousandth of what TLS 1.3 allows one key of this cipher. */
  public static final int RECORDS_PER_KEY = 4096;

  private static final int KEY_BYTES = 32;
  private static final long REKEY_NONCE = -1;

  private final Cipher cipher;
  private final ByteBuffer nonce = ByteBuffer.allocate(Integer.BYTES + Long.BYTES);
  private SecretKey key;
  private long records;
  private boolean prepared;

  RecordCipher(byte[] key) {
    this.key = new SecretKeySpec(key, "AES");
    try {
      cipher = Cipher.getInstance("AES/GCM/NoPadding");
    } catch (GeneralSecurityException absent) {
      throw new IllegalStateException(absent);
    }
  }

  /** Of the record whose length stands at that offset. */
  public static int endOf(byte[] wire, int at) {
    return at + LENGTH_BYTES + ByteBuffer.wrap(wire).getChar(at);
  }

  /** Puts those bytes of the text as a record, after its length. Returns where that ends. */
  public int seal(byte[] text, int from, int bytes, byte[] wire, int at) {
    try {
      int size = take(Cipher.ENCRYPT_MODE).doFinal(text, from, bytes, wire, at + LENGTH_BYTES);
      ByteBuffer.wrap(wire).putChar(at, (char) size);
      return at + LENGTH_BYTES + size;
    } catch (GeneralSecurityException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  /** Returns the size of the text; or 0 if this is not the next record sealed, and all is over. */
  public int open(byte[] wire, int at, byte[] text) {
    int from = at + LENGTH_BYTES;
    int size = endOf(wire, at) - from;
    try {
      return size <= TAG_BYTES ? 0 : take(Cipher.DECRYPT_MODE).doFinal(wire, from, size, text, 0);
    } catch (AEADBadTagException changed) {
      return 0;
    } catch (GeneralSecurityException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  /**
   * Does now, with one of Cipher's modes, the half of the next record's work that needs no text.
   */
  public void prepare(int mode) {
    if (prepared) {
      return;
    }
    try {
      if (records > 0 && records % RECORDS_PER_KEY == 0) {
        init(Cipher.ENCRYPT_MODE, REKEY_NONCE);
        key = new SecretKeySpec(cipher.doFinal(new byte[KEY_BYTES]), 0, KEY_BYTES, "AES");
      }
      init(mode, records++);
      prepared = true;
    } catch (GeneralSecurityException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  /** Of an empty text, with that associated data. */
  byte[] tagOf(byte[] associated) {
    try {
      take(Cipher.ENCRYPT_MODE).updateAAD(associated);
      return cipher.doFinal();
    } catch (GeneralSecurityException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  private Cipher take(int mode) {
    prepare(mode);
    prepared = false;
    return cipher;
  }

  private void init(int mode, long number) throws GeneralSecurityException {
    byte[] bytes = nonce.putLong(Integer.BYTES, number).array();
    cipher.init(mode, key, new GCMParameterSpec(Byte.SIZE * TAG_BYTES, bytes));
  }
}
