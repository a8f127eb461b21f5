package io.mpxyd.test.tools;

import static io.mpxyd.test.tools.Samples.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Listener;
import io.mpxyd.tools.transfer.InputFile;
import io.mpxyd.tools.transfer.Receipt;
import io.mpxyd.tools.transfer.Receiver;
import io.mpxyd.tools.transfer.Sender;
import io.mpxyd.tools.transfer.Sink;
import io.mpxyd.tools.transfer.Source;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kinds of files, with both sides in this JVM to save starting one for each. */
@ExtendWith(TwoHosts.Shared.class)
@Timeout(value = 90, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class TransferTest {
  @TempDir Path folder;
  private final Adapter near;
  private final Adapter far;
  private final Listener listener;

  TransferTest(TwoHosts hosts) {
    near = hosts.openNear();
    far = hosts.openFar();
    listener = far.listen(0);
  }

  @AfterEach
  void detach() {
    near.close();
    far.close();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, MIB, 8 * MIB, 20 * MIB + 3})
  void aFileOfAnySizeArrivesUnchanged(int size) throws Exception {
    byte[] data = Samples.bytes(size);
    Future<Receipt> received = receive(folder.resolve("out"));

    Receipt sent = send(new InputFile(Files.write(folder.resolve("in"), data)));

    assertThat(folder.resolve("out")).hasBinaryContent(data);
    assertThat(sent.sha256()).isEqualTo(Samples.sha256(data)).isEqualTo(received.get().sha256());
    assertThat(sent.bytes()).isEqualTo(size);
  }

  @Test
  void aReplacedFileKeepsItsPermissionsAndTheLinkToIt() throws Exception {
    Path old = Files.writeString(folder.resolve("old"), "a longer old text");
    Files.setPosixFilePermissions(old, PosixFilePermissions.fromString("rwx------"));
    Path link = Files.createSymbolicLink(folder.resolve("link"), old);
    Future<Receipt> received = receive(link);

    send(new InputFile(Files.writeString(folder.resolve("in"), "new")));

    assertThat(received.get().bytes()).isEqualTo(3);
    assertThat(link).isSymbolicLink().hasContent("new");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(old)))
        .isEqualTo("rwx------");
  }

  @ParameterizedTest
  @ValueSource(strings = {"cut", "rewrite", "grown longer"})
  void aFileThatChangesFailsOnBothSidesAndDoesNotAppear(String laterText) throws Exception {
    Path file = Files.writeString(folder.resolve("in"), "initial");
    Files.setLastModifiedTime(file, FileTime.fromMillis(0));
    Future<Receipt> received = receive(folder.resolve("out"));
    Source source = new InputFile(file);
    Files.writeString(file, laterText);

    assertThatThrownBy(() -> send(source)).hasMessageContaining("changed while it was being sent");

    assertThatThrownBy(received::get).hasMessageContainingAll("the sender gave up", "changed");
    assertThat(folder.toFile().list()).containsExactly("in");
  }

  @Test
  void dataThatIsDamagedOnTheWayIsNotKept() throws Exception {
    Future<Receipt> received = receive(folder.resolve("out"));
    Adapter faulty = FaultyAdapter.around(near);

    try (Source source = new InputFile(Files.write(folder.resolve("in"), Samples.bytes(MIB)))) {
      assertThatThrownBy(() -> Sender.send(faulty, listener.address(), source))
          .hasMessageContaining("sums differ");
    }

    assertThatThrownBy(received::get).hasMessageContaining("sums differ");
    assertThat(folder.toFile().list()).containsExactly("in");
  }

  @Test
  void whatCannotBeAFileIsRefusedByName() {
    Path missing = folder.resolve("missing/file");
    assertThatThrownBy(() -> new InputFile(folder)).hasMessageContaining(folder + " is a folder");
    assertThatThrownBy(() -> new InputFile(missing)).hasMessageContaining(missing + ": no such");
    assertThatThrownBy(() -> Sink.at(folder)).hasMessageContaining(folder + " is a folder");
    assertThatThrownBy(() -> Sink.at(missing)).hasMessageContaining(missing + ": no such");
  }

  @Test
  void aListenerThatIsNotAReceiverGetsNoFile() throws Exception {
    Future<?> accepted = TwoHosts.meanwhile(() -> listener.accept(Program.DEADLINE));

    assertThatThrownBy(() -> send(new InputFile(Files.writeString(folder.resolve("in"), "x"))))
        .hasMessageContaining("takes no file");
    assertThat(accepted).succeedsWithin(Program.DEADLINE);
  }

  private Future<Receipt> receive(Path out) {
    return TwoHosts.meanwhile(
        () -> {
          try (Sink sink = Sink.at(out)) {
            return Receiver.receive(far, listener, sink);
          }
        });
  }

  private Receipt send(Source source) {
    try (source) {
      return Sender.send(near, listener.address(), source);
    }
  }
}
