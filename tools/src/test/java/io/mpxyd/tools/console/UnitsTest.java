package io.mpxyd.tools.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UnitsTest {
  private static final int GIB = 1 << 30;

  @ParameterizedTest
  @CsvSource({"0,0", "64,64", "64B,64", "64k,65536", "64KB,65536", "1MiB,1048576", "1G,1073741824"})
  void readsSizesInPowersOf1024(String text, int bytes) {
    assertThat(Units.parseSize(text, GIB)).isEqualTo(bytes);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "-1", "1.5M", "k", "1ib", "1073741825", "4g", "18446744073709551680"})
  void refusesOtherSizes(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Units.parseSize(text, GIB))
        .withMessageStartingWith("'" + text + "' is ");
  }

  @ParameterizedTest
  @CsvSource({"3,3000", "0.5,500", ".25,250"})
  void readsFractionsOfSeconds(String text, long millis) {
    assertThat(Units.parseSeconds(text).toMillis()).isEqualTo(millis);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "-1", "NaN", "1e99", "0,5", "99999999999999999999"})
  void refusesOtherTimes(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Units.parseSeconds(text))
        .withMessageContaining("is not a time");
  }

  @ParameterizedTest
  @CsvSource({"0,0 B", "1023,1023 B", "1024,1 KiB", "1572864,1.5 MiB", "5368709120,5 GiB"})
  void printsSizes(long bytes, String text) {
    assertThat(Units.size(bytes)).isEqualTo(text);
  }

  @ParameterizedTest
  @CsvSource({
    "0, 0",
    "90, 90000",
    "0.0001s, 1",
    "500ms, 500",
    "10m, 600000",
    "1.5h, 5400000",
    "365d, 31536000000"
  })
  void aDurationIsSecondsOrHasAUnit(String text, long millis) {
    assertThat(Units.parseDuration(text)).hasMillis(millis);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "-1s", "1w", "1M", "1h30m", "1e3", "366d", "999999999999999999999d", "h"})
  void anythingElseIsNoDuration(String text) {
    assertThatThrownBy(() -> Units.parseDuration(text))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("'" + text + "'");
  }
}
