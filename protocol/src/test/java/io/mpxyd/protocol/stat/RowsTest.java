package io.mpxyd.protocol.stat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatPage;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class RowsTest {
  private static final List<Row> ONE_OF_EACH =
      List.of(
          new Row.Daemon("1.2", 1, "10.0.0.1:6868", 2, true),
          new Row.Link("peer", "tcp", "up", 1, 2, 3, true),
          new Row.Client(1, 0xffff_fffeL, 3, "語😀", 4, 1L << 40, 6, 7),
          new Row.Listener(1, 2, 3, 4),
          new Row.Endpoint(1, Long.MAX_VALUE, "state", 2, "peer", 3, 4, 5, 6, 7, 8, "", 9),
          new Row.Disconnect(1, 2, "name", 3, "peer", "cause", "reason"),
          new Row.Fault("counter", "subject", "text", 1, 2, 3),
          new Row.Count("name", 1),
          new Row.Ends("cause", 1),
          new Row.Budget("resource", 1, 2),
          new Row.Worker("engine", 1),
          new Row.ClientTotal(1, new Moved(2, 3, 4, 5, 6)),
          new Row.Departed(1, 2, 3, "name", 4, new Moved(5, 6, 7, 8, 9)),
          new Row.UserTotal(1, 2, new Moved(3, 4, 5, 6, 7)),
          new Row.PeerTotal("peer", new Moved(1, 2, 3, 4, 5)),
          new Row.Control("/a", true, 1, 2));

  private static List<Row> carried(List<Row> rows) {
    RowWriter pages = new RowWriter(rows.iterator());
    List<Row> read = new ArrayList<>();
    ByteBuffer page;
    do {
      page = pages.nextPage();
      read.addAll(RowReader.read(page));
    } while (MixStatPage.MORE.get(page) != 0);
    return read;
  }

  @Test
  void everyKindOfRowCrossesAnyNumberOfPagesWhole() {
    assertThat(ONE_OF_EACH).hasSameSizeAs(Row.class.getPermittedSubclasses());
    List<Row> many = Collections.nCopies(500, ONE_OF_EACH).stream().flatMap(List::stream).toList();
    assertThat(carried(many)).isEqualTo(many);
  }

  @Test
  void textThatIsTooLongIsCutBetweenCharacters() {
    String text = "語".repeat(5000);
    String cut = "語".repeat(266);
    assertThat(carried(List.of(new Row.Disconnect(1, 2, text, 3, text, text, text))))
        .containsExactly(new Row.Disconnect(1, 2, cut, 3, cut, cut, cut));
  }

  @Test
  void kindsAndFieldsOfALaterReleaseArePassedOver() {
    assertThat(RowReader.read(page("630002ffff" + "08000c" + "000141" + "0000000000000007" + "ff")))
        .containsExactly(new Row.Count("A", 7));
  }

  @Test
  void aRowThatIsCutShortIsAViolation() {
    assertThatThrownBy(() -> RowReader.read(page("080003000141")))
        .isInstanceOf(ProtocolViolation.class);
  }

  private static ByteBuffer page(String hex) {
    ByteBuffer page = Mix.message(MixOp.STAT_PAGE);
    MixStatPage.ROWS.put(page, 0, HexFormat.of().parseHex(hex));
    MixStatPage.SIZE.put(page, hex.length() / 2);
    return page;
  }
}
