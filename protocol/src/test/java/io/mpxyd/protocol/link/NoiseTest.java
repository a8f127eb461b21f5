package io.mpxyd.protocol.link;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.Test;

/** The expected bytes are those of dissononce 0.34.3, an independent implementation of Noise. */
class NoiseTest {
  private static final HexFormat HEX = HexFormat.of();
  private static final byte[] HI = "hi".getBytes(US_ASCII);

  private final Noise dialler = start();
  private final Noise listener = start();

  @Test
  void messagesRecordsAndTheChangeOfKeyAreThoseOfTheSpecification() {
    byte[] first = dialler.write(always(4));
    assertThat(HEX.formatHex(first))
        .isEqualTo(
            "ac01b2209e86354fb853237b5de0f4fab13c7fcbf433a61c019369617fecf10b"
                + "17793c19846d3ca01bea9d0ad86b5e3b");
    assertThat(listener.read(first)).isTrue();
    byte[] second = listener.write(always(5));
    assertThat(HEX.formatHex(second))
        .isEqualTo(
            "50a61409b1ddd0325e9b16b700e719e9772c07000b1bd7786e907c653d20495d"
                + "31f72f4e04e0ff04a1dc1ecf6eda41e1");
    assertThat(dialler.read(second)).isTrue();

    assertThat(seal(listener.split(false).sending()))
        .isEqualTo("3b5023cf87c98687c2fb550aa81b86ff7d76");
    RecordCipher sending = dialler.split(true).sending();
    assertThat(seal(sending)).isEqualTo("8b87cfe51b54ae56fe60adf9aa0d4874c071");
    for (int i = 1; i < RecordCipher.RECORDS_PER_KEY; i++) {
      seal(sending);
    }
    assertThat(seal(sending)).isEqualTo("13bb0f338b4e04f7b6c63659621ad914940e");
    assertThat(Noise.fingerprint(filled(32, 3))).isEqualTo(0x648aa5c5);
  }

  @Test
  void everyByteOfBothMessagesCounts() {
    byte[] first = dialler.write(always(4));
    listener.read(first);
    byte[] second = listener.write(always(5));
    for (int at = 0; at < Noise.MESSAGE_BYTES; at++) {
      assertThat(start().read(flipped(first, at))).isFalse();
      Noise again = start();
      again.write(always(4));
      assertThat(again.read(flipped(second, at))).isFalse();
    }
  }

  @Test
  void aPointOfSmallOrderGivesNoLink() {
    listener.read(new byte[Noise.MESSAGE_BYTES]);
    assertThat(listener.write(always(5))).isEmpty();
  }

  private static Noise start() {
    return new Noise(filled(32, 3), filled(77, 1), filled(77, 2));
  }

  private static String seal(RecordCipher cipher) {
    byte[] wire = new byte[64];
    return HEX.formatHex(wire, RecordCipher.LENGTH_BYTES, cipher.seal(HI, 0, HI.length, wire, 0));
  }

  private static byte[] flipped(byte[] message, int at) {
    byte[] copy = message.clone();
    copy[at] ^= (byte) (1 << (at % Byte.SIZE));
    return copy;
  }

  private static byte[] filled(int count, int value) {
    byte[] bytes = new byte[count];
    Arrays.fill(bytes, (byte) value);
    return bytes;
  }

  private static RandomGenerator always(int value) {
    return () -> 0x0101010101010101L * value;
  }
}
