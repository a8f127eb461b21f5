package io.mpxyd.tools.perf;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.tools.console.Failure;
import java.nio.ByteBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PayloadTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 7, 8, 9, 64, 67})
  void anyWrongByteFailsTheCheck(int length) {
    ByteBuffer buffer = ByteBuffer.allocate(length);
    for (int at = 0; at < length; at++) {
      Payload.fill(buffer, length, 41);
      Payload.check(buffer, length, 41);
      buffer.put(at, (byte) (buffer.get(at) ^ 1));
      assertThatThrownBy(() -> Payload.check(buffer, length, 41)).isInstanceOf(Failure.class);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 7, 8, 64})
  void aMessageOutOfOrderFailsTheCheck(int length) {
    ByteBuffer buffer = ByteBuffer.allocate(length);
    Payload.fill(buffer, length, 41);
    assertThatThrownBy(() -> Payload.check(buffer, length, 42)).hasMessageContaining("message 42");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 7, 8, 64})
  void whatTheBufferHeldARoundEarlierFailsTheCheck(int length) {
    int buffers = new Plan(Mode.RATE, Op.SEND, length, true, false).buffers();
    ByteBuffer buffer = ByteBuffer.allocate(length);
    for (long message = 0; message < 2L * buffers; message++) {
      long nextRound = message + buffers;
      Payload.fill(buffer, length, message);
      assertThatThrownBy(() -> Payload.check(buffer, length, nextRound))
          .isInstanceOf(Failure.class);
    }
  }
}
