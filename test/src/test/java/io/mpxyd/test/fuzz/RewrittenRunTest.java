package io.mpxyd.test.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.WorkSlot;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The daemon keeps no copy of a request that went in a run. Here the slot of one is rewritten while
 * it is on the link. A SEND then finds no receive, so that it has to be read again, as a READ
 * always is.
 */
class RewrittenRunTest {
  private static final long POSTED = 0x0101_0101_0101_0101L;
  private static final long OTHER = 0x0202_0202_0202_0202L;
  private static final int OTHER_AT = 1024;
  private static final int READ_AT = 64;
  private static final int DATA = 2;

  private final Rig rig = new Rig();
  private final Program sender = rig.program(rig.near);
  private final Program receiver = rig.program(rig.far);

  @AfterEach
  void bystandersStillWorkAndNoDaemonHadAnError() {
    rig.close();
  }

  @Test
  void aSpanThatIsStillSoundIsWhatIsSent() {
    WorkSlot.putSpan(sendAndGetSlot(), WorkSlot.SPAN, DATA, OTHER_AT, Long.BYTES);
    receive();
    assertThat(receiver.data().getLong(0)).isEqualTo(OTHER);
  }

  /** Region 4 is registered. The data region has 49152 bytes. */
  @ParameterizedTest
  @CsvSource({"2, 49145, 8", "2, -8, 8", "2, 9223372036854775800, 8", "9, 0, 8", "4, 0, 8"})
  void aSpanThatIsNoLongerSoundFailsAndSendsNothing(int region, long offset, int length) {
    assertThat(new Copier(sender).register(0x11, false).id).isEqualTo(4);
    WorkSlot.putSpan(sendAndGetSlot(), WorkSlot.SPAN, region, offset, length);
    receive();
    assertThat(sender.outcomes())
        .extracting(Program.Outcome::status)
        .containsExactly(WcStatus.LOCAL_PROTECTION);
    assertThat(receiver.bytesSucceeded()).isZero();
    assertThat(receiver.data().getLong(0)).isZero();
  }

  @Test
  void itKeepsItsLength() {
    WorkSlot.putSpan(sendAndGetSlot(), WorkSlot.SPAN, DATA, 0, 49153);

    receive();

    assertThat(receiver.bytesSucceeded()).isEqualTo(Long.BYTES);
    assertThat(receiver.data().getLong(0)).isEqualTo(POSTED);
  }

  @Test
  void aReadLandsItsOwnLengthInASpanThatIsStillSound() {
    WorkSlot.putSpan(readAndGetSlot(), WorkSlot.SPAN, DATA, OTHER_AT, 2 * Long.BYTES);

    rig.settle();

    assertThat(sender.outcomes()).as("failures, as it is unsignalled").isEmpty();
    assertThat(sender.data().getLong(OTHER_AT)).isEqualTo(POSTED);
    assertThat(sender.data().getLong(OTHER_AT + Long.BYTES)).isZero();
  }

  @ParameterizedTest
  @CsvSource({"2, 49145", "2, -8", "2, 9223372036854775800", "9, 0", "4, 0"})
  void aReadWhoseSpanIsNoLongerSoundFails(int region, long offset) {
    assertThat(new Copier(sender).register(0x11, false).id).isEqualTo(4);
    WorkSlot.putSpan(readAndGetSlot(), WorkSlot.SPAN, region, offset, Long.BYTES);

    rig.settle();

    assertThat(sender.outcomes())
        .extracting(Program.Outcome::status)
        .containsExactly(WcStatus.LOCAL_PROTECTION);
  }

  @Test
  void itStaysASendOfOneSpan() {
    ByteBuffer slot = sendAndGetSlot();
    WorkSlot.putHead(slot, 0, 0, Opcode.WRITE, 0, 4, 0);
    slot.putLong(WorkSlot.REMOTE_ADDRESS, OTHER_AT).putInt(WorkSlot.REMOTE_KEY, receiver.key);
    receive();
    assertThat(receiver.data().getLong(0)).isEqualTo(POSTED);
    assertThat(receiver.data().getLong(OTHER_AT)).isZero();
  }

  private ByteBuffer sendAndGetSlot() {
    rig.connect(sender, receiver, Rig.FAR);
    sender.data().putLong(0, POSTED).putLong(OTHER_AT, OTHER);
    sender.post(Opcode.SEND, 0, Input.plain());
    assertThat(rig.near.transmit()).isTrue();
    return sender.firstSendSlot();
  }

  private ByteBuffer readAndGetSlot() {
    rig.connect(sender, receiver, Rig.FAR);
    receiver.data().putLong(READ_AT, POSTED).putLong(READ_AT + Long.BYTES, OTHER);
    sender.post(Opcode.READ, receiver.key, Input.plain());
    assertThat(rig.near.transmit()).isTrue();
    return sender.firstSendSlot();
  }

  private void receive() {
    rig.settle();
    receiver.postReceive(Input.plain());
    rig.settle();
  }
}
