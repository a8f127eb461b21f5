package io.mpxyd.test.system;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** So many at once that they and their results go in runs, which fill several of a link's reads. */
class SmallReadsTest extends SystemTestBase {
  private static final int DEPTH = 8192;
  private static final int LONGEST = 200;
  private static final int BYTES = DEPTH * LONGEST;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachGetsItsOwnBytesFromBeforeALaterWriteAndNothingStaysCharged(boolean local)
      throws Exception {
    Host nearHost = closeLater(Host.networked().embed());
    Adapter near = open(nearHost);
    Adapter far = open(local ? nearHost : closeLater(Host.networked().embed()));
    Random random = new Random(1);
    byte[] original = new byte[BYTES];
    random.nextBytes(original);
    Region theirs = far.allocate(BYTES);
    theirs.buffer().put(original);
    RemoteRegion remote = theirs.grant(Access.READ, Access.WRITE).handle();
    Region ours = near.allocate(BYTES);
    Endpoint reader =
        connect(near, EndpointOptions.defaults().sendDepth(DEPTH), far, PLAIN).client();
    byte[] expected = new byte[BYTES];
    List<Request> batch = new ArrayList<>();
    for (int i = 0; i < DEPTH - 1; i++) {
      int length = 1 + random.nextInt(LONGEST);
      int from = random.nextInt(LONGEST);
      System.arraycopy(original, from, expected, i * LONGEST, length);
      batch.add(
          new Request().read(i, remote, from).buffer(ours, i * LONGEST, length).unsignalled());
    }
    batch.add(new Request().write(0, remote, 0).buffer(ours, BYTES - LONGEST, LONGEST));

    reader.post(batch);
    assertThat(reader.completions().take(Completion::requireSuccess, PATIENCE)).isOne();

    byte[] got = new byte[BYTES];
    ours.buffer().get(got);
    assertThat(got).isEqualTo(expected);
    soon().until(() -> requestsCharged(nearHost) == 0);
  }

  private static long requestsCharged(Host host) {
    return host.snapshot().all(Row.Budget.class).stream()
        .filter(budget -> budget.resource().equals("requests"))
        .mapToLong(Row.Budget::used)
        .sum();
  }
}
