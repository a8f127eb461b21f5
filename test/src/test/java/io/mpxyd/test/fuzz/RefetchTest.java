package io.mpxyd.test.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import org.junit.jupiter.api.Test;

class RefetchTest {
  @Test
  void aFetchThatFailsAfterARewindFailsItsSendThoughALaterOneFailedFirst() {
    try (Rig rig = new Rig()) {
      Program first = rig.program(rig.near);
      Copier copier = new Copier(first);
      Program sender = rig.inNewZone(first, copier.register(0x11, true).id);
      Program receiver = rig.program(rig.near);
      rig.connect(sender, receiver, null);
      sender.post(Opcode.SEND, 0, Input.plain());
      sender.post(Opcode.SEND, 0, Input.plain());
      rig.settle();
      assertThat(copier.owed()).isEqualTo(2);
      copier.next(true, CopySlot.DONE);
      copier.next(false, CopySlot.FAULTED);
      copier.release();
      rig.settle();

      receiver.postReceive(Input.plain());
      rig.settle();
      assertThat(copier.owed()).as("fetches of the first SEND, which found no receive").isOne();
      copier.next(false, CopySlot.FAULTED);
      copier.release();
      rig.settle();

      assertThat(sender.outcomes())
          .extracting(Program.Outcome::status)
          .containsExactly(WcStatus.LOCAL_PROTECTION, WcStatus.FLUSHED);
      assertThat(receiver.bytesSucceeded()).isZero();
    }
  }
}
