package io.mpxyd.protocol.link;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyFactory;
import java.security.MessageDigest;
import java.security.spec.NamedParameterSpec;
import java.security.spec.XECPrivateKeySpec;
import java.security.spec.XECPublicKeySpec;
import java.util.Arrays;
import java.util.random.RandomGenerator;
import javax.crypto.KeyAgreement;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * One side of the Noise handshake NNpsk0, by revision 34 of its specification, with empty payloads.
 * The dialler writes and then reads; the listener reads and then writes.
 */
public final class Noise {
  public static final String PROTOCOL = "Noise_NNpsk0_25519_AESGCM_SHA256";

  private static final int KEY_BYTES = 32;

  /** An ephemeral key and a tag. */
  public static final int MESSAGE_BYTES = KEY_BYTES + RecordCipher.TAG_BYTES;

  private static final String HMAC = "HmacSHA256";
  private static final String CURVE = "X25519";
  private static final byte[] BASE_POINT = Arrays.copyOf(new byte[] {9}, KEY_BYTES);
  private static final byte[] EMPTY = new byte[0];

  /** The ciphers of one side's records. */
  public record Transport(RecordCipher sending, RecordCipher receiving) {}

  // The name has just the length of a hash, and so stands for itself.
  private byte[] hash = PROTOCOL.getBytes(US_ASCII);
  private byte[] chainingKey = hash;
  private byte[] key = EMPTY;
  private byte @Nullable [] ourSecret;
  private byte @Nullable [] theirPoint;

  /** The hellos are the prologue, so nothing in them can be changed on the way. */
  public Noise(byte[] clusterKey, byte[] diallerHello, byte[] listenerHello) {
    hash = sha256(hash, diallerHello, listenerHello);
    byte[][] derived = derive(clusterKey, 3);
    chainingKey = derived[0];
    hash = sha256(hash, derived[1]);
  }

  /** Names a cluster key, and does not help to find it. */
  public static int fingerprint(byte[] clusterKey) {
    return ByteBuffer.wrap(sha256(clusterKey)).getInt();
  }

  /** Our message; empty if the peer's key is one of the few that give no shared secret. */
  public byte[] write(RandomGenerator random) {
    byte[] secret = new byte[KEY_BYTES];
    random.nextBytes(secret);
    ourSecret = secret;
    byte[] point = multiply(secret, BASE_POINT);
    if (!mixEphemeral(point)) {
      return EMPTY;
    }
    byte[] tag = tag();
    return ByteBuffer.allocate(MESSAGE_BYTES).put(point).put(tag).array();
  }

  /** Whether that message proves the key. The dialler's costs no more than a few hashes. */
  public boolean read(byte[] message) {
    byte[] point = Arrays.copyOf(message, KEY_BYTES);
    theirPoint = point;
    return mixEphemeral(point)
        && MessageDigest.isEqual(tag(), Arrays.copyOfRange(message, KEY_BYTES, MESSAGE_BYTES));
  }

  /** After both messages. */
  public Transport split(boolean dialler) {
    byte[][] keys = derive(EMPTY, 2);
    return new Transport(
        new RecordCipher(keys[dialler ? 0 : 1]), new RecordCipher(keys[dialler ? 1 : 0]));
  }

  /** The token e, and in the second message ee. */
  private boolean mixEphemeral(byte[] point) {
    hash = sha256(hash, point);
    mixKey(point);
    if (ourSecret == null || theirPoint == null) {
      return true;
    }
    byte[] shared = multiply(ourSecret, theirPoint);
    Arrays.fill(ourSecret, (byte) 0);
    mixKey(shared);
    return shared.length > 0;
  }

  private byte[] tag() {
    byte[] tag = new RecordCipher(key).tagOf(hash);
    hash = sha256(hash, tag);
    return tag;
  }

  private void mixKey(byte[] material) {
    byte[][] derived = derive(material, 2);
    chainingKey = derived[0];
    key = derived[1];
  }

  /** HKDF, with the chaining key as its salt. */
  private byte[][] derive(byte[] material, int count) {
    try {
      Mac mac = Mac.getInstance(HMAC);
      mac.init(new SecretKeySpec(chainingKey, HMAC));
      mac.init(new SecretKeySpec(mac.doFinal(material), HMAC));
      byte[][] outputs = new byte[count][];
      for (int i = 0; i < count; i++) {
        mac.update(i == 0 ? EMPTY : outputs[i - 1]);
        outputs[i] = mac.doFinal(new byte[] {(byte) (i + 1)});
      }
      return outputs;
    } catch (GeneralSecurityException absent) {
      throw new IllegalStateException(absent);
    }
  }

  private static byte[] sha256(byte[]... parts) {
    try {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      Arrays.stream(parts).forEach(digest::update);
      return digest.digest();
    } catch (GeneralSecurityException absent) {
      throw new IllegalStateException(absent);
    }
  }

  /** Empty for a point of small order. */
  private static byte[] multiply(byte[] secret, byte[] point) {
    byte[] bigEndian = new byte[KEY_BYTES];
    for (int i = 0; i < KEY_BYTES; i++) {
      bigEndian[i] = point[KEY_BYTES - 1 - i];
    }
    BigInteger u = new BigInteger(1, bigEndian).clearBit(Byte.SIZE * KEY_BYTES - 1);
    try {
      KeyFactory keys = KeyFactory.getInstance(CURVE);
      KeyAgreement agreement = KeyAgreement.getInstance(CURVE);
      agreement.init(
          keys.generatePrivate(new XECPrivateKeySpec(NamedParameterSpec.X25519, secret)));
      agreement.doPhase(
          keys.generatePublic(new XECPublicKeySpec(NamedParameterSpec.X25519, u)), true);
      return agreement.generateSecret();
    } catch (InvalidKeyException smallOrder) {
      return EMPTY;
    } catch (GeneralSecurityException absent) {
      throw new IllegalStateException(absent);
    }
  }
}
