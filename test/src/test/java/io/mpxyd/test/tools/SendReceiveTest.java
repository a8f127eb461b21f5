package io.mpxyd.test.tools;

import static io.mpxyd.test.tools.Samples.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.RejectedException;
import io.mpxyd.tools.transfer.GeneratedSource;
import io.mpxyd.tools.transfer.Receipt;
import io.mpxyd.tools.transfer.Receiver;
import io.mpxyd.tools.transfer.Sender;
import io.mpxyd.tools.transfer.Sink;
import io.mpxyd.tools.transfer.Source;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The commands as processes, and what happens when one is paused, killed or short of space. */
@ExtendWith(TwoHosts.Shared.class)
@Timeout(value = 90, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SendReceiveTest {
  @TempDir Path folder;
  private final TwoHosts hosts;

  SendReceiveTest(TwoHosts hosts) {
    this.hosts = hosts;
  }

  @Test
  @Tag("slow")
  void theFileAppearsOnlyWhenWholeAfterAStrangerAndAPausedReceiver() throws Exception {
    byte[] data = Samples.bytes(6 * MIB + 5);
    try (Program receive = receive("");
        Adapter stranger = hosts.openNear()) {
      Address address = addressOf(receive);
      assertThatThrownBy(() -> stranger.connect(address, Program.DEADLINE))
          .isInstanceOf(RejectedException.class);

      try (Program send = Program.mpxy("send", "/dev/stdin", address, "--socket", hosts.near())) {
        send.in().write(data, 0, 2 * MIB);
        awaitPartialFile();
        receive.signal("STOP");
        send.in().write(data, 2 * MIB, data.length - 2 * MIB);
        send.in().close();
        assertThat(send.isAlive()).isTrue();
        assertThat(out()).doesNotExist();
        receive.signal("CONT");

        assertThat(send.exits(0).out()).contains(Samples.sha256(data));
        assertThat(out()).hasBinaryContent(data);
      }
      assertThat(receive.exits(0).out()).contains(Samples.sha256(data));
    }
    assertThat(folder.toFile().list()).containsExactly("out");
  }

  @Test
  void aKilledSenderLeavesTheOldFileAsItWas() throws Exception {
    Files.writeString(out(), "old");
    try (Adapter adapter = hosts.openFar();
        Listener listener = adapter.listen(0);
        Sink sink = Sink.at(out());
        Program send =
            Program.mpxy("send", "/dev/stdin", listener.address(), "--socket", hosts.near())) {
      Future<Receipt> received =
          TwoHosts.meanwhile(() -> Receiver.receive(adapter, listener, sink));
      send.in().write(Samples.bytes(2 * MIB));
      awaitPartialFile();

      send.signal("KILL");

      assertThatThrownBy(received::get).hasMessageContaining("the transfer broke off");
    }
    assertThat(out()).hasContent("old");
    assertThat(folder.toFile().list()).containsExactly("out");
  }

  @Test
  void aStoppedReceiverRemovesItsPartAndTheSenderFails() throws Exception {
    try (Program receive = receive("");
        Adapter adapter = hosts.openNear()) {
      Address address = addressOf(receive);
      Future<Receipt> sent =
          TwoHosts.meanwhile(() -> Sender.send(adapter, address, new EndlessSource()));
      awaitPartialFile();

      receive.signal("TERM");

      receive.exits(143);
      assertThatThrownBy(sent::get).hasMessageContaining("the transfer broke off");
    }
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  @Tag("slow")
  void whenTheReceiverCannotWriteBothSidesSayWhy() throws Exception {
    // The limit on a file's size stands in for a full disk. It must leave room for shared memory.
    try (Program receive = receive("ulimit -f 65536; export LC_ALL=C;");
        Adapter adapter = hosts.openNear()) {
      Address address = addressOf(receive);

      assertThatThrownBy(() -> Sender.send(adapter, address, new GeneratedSource()))
          .hasMessageContainingAll("the receiver gave up", "File too large");
      assertThat(receive.exits(1).err()).contains("cannot write " + out(), "File too large");
    }
    assertThat(folder).isEmptyDirectory();
  }

  /** A mebibyte of zeros after another. */
  private static final class EndlessSource implements Source {
    @Override
    public long expectedBytes() {
      return 0;
    }

    @Override
    public void fill(ByteBuffer buffer) {
      buffer.position(buffer.limit());
    }
  }

  private Program receive(String preparation) throws IOException {
    String script = preparation + " exec \"$0\" receive --port 0 --out \"$1\" --socket \"$2\"";
    return Program.start("sh", "-c", script, Program.MPXY, out(), hosts.far());
  }

  private static Address addressOf(Program receive) {
    return Address.parse(receive.awaitErr("listening on (\\S+)"));
  }

  private Path out() {
    return folder.resolve("out");
  }

  private void awaitPartialFile() {
    Program.soon()
        .until(
            () -> Arrays.stream(folder.toFile().listFiles()).mapToLong(File::length).sum() >= MIB);
  }
}
