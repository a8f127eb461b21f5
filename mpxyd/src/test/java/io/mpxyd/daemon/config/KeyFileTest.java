package io.mpxyd.daemon.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyFileTest {
  private static final String FIRST = "5ec2e7ab".repeat(8);
  private static final String SECOND = "0123abcd".repeat(8);

  @TempDir Path folder;

  @Test
  void aNewKeyIsPrivateAndDiffersFromTheLast() throws IOException {
    Path one = folder.resolve("one");
    Path two = folder.resolve("two");
    KeyFile.generate(one);
    KeyFile.generate(two);
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(one)))
        .isEqualTo("rw-------");
    assertThat(KeyFile.read(one)).hasSize(1).isNotEqualTo(KeyFile.read(two));
  }

  @Test
  void nothingIsOverwrittenOrWrittenThroughALink() throws IOException {
    Path old = Files.writeString(folder.resolve("old"), FIRST);
    Path link = Files.createSymbolicLink(folder.resolve("link"), folder.resolve("elsewhere"));
    assertThatThrownBy(() -> KeyFile.generate(old)).hasMessageContaining("never overwritten");
    assertThatThrownBy(() -> KeyFile.generate(link)).hasMessageContaining("never overwritten");
    assertThat(old).hasContent(FIRST);
    assertThat(folder.resolve("elsewhere")).doesNotExist();
  }

  @Test
  void keysAsPeopleSaveAndJoinThemAreReadInOrder() throws IOException {
    String text =
        "\uFEFF# new\r\n\r\n  " + FIRST.toUpperCase() + " # June\r\n\uFEFF" + SECOND + "\t";
    assertThat(KeyFile.read(Files.writeString(folder.resolve("keys"), text)))
        .map(key -> HexFormat.of().formatHex(key.getEncoded()))
        .containsExactly(FIRST, SECOND);
  }

  @ParameterizedTest
  @ValueSource(strings = {"5ec2e7ab", "5ec2e7ab is my password", "%1$s%1$s", "0x%s", "%s;"})
  void aShortOrGarbledKeyIsRefusedWithoutBeingQuoted(String form) throws IOException {
    Path file = Files.writeString(folder.resolve("keys"), SECOND + "\n" + form.formatted(FIRST));
    assertThatThrownBy(() -> KeyFile.read(file))
        .hasMessageContainingAll(file + ":2", "mpxy keygen")
        .hasMessageNotContainingAny("5ec2e7", "0123ab");
  }

  @Test
  void aFileWithoutAKeyIsRefused() throws IOException {
    Path file = Files.writeString(folder.resolve("keys"), "# soon\n");
    assertThatThrownBy(() -> KeyFile.read(file)).hasMessageContaining("holds no key");
  }
}
