package io.mpxyd.test.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.SystemTestBase;
import java.util.List;
import org.junit.jupiter.api.Test;

@OnSoftRoce
class VerbsCountersTest extends SystemTestBase {
  /** One that travels in its ring entry, and one that is fetched in two segments. */
  private static final int[] LENGTHS = {64, (1 << 20) + 4096};

  @Test
  void eachByteOfASendAWriteAndAReadCountsOnceAtEachEnd() throws Exception {
    Host near = on("rxe0");
    Host far = on("rxe1");
    Adapter from = open(near);
    Adapter to = open(far);
    Pair pair = connect(from, PLAIN, to, PLAIN);
    long total = 0;

    for (int length : LENGTHS) {
      Region ours = from.allocate(length);
      Region theirs = to.allocate(length);
      RemoteRegion granted = theirs.grant(Access.READ, Access.WRITE).handle();
      pair.server().postReceive(0, theirs, 0, length);
      pair.client().postSend(1, ours, 0, length);
      pair.client().post(new Request().write(2, granted, 0).buffer(ours, 0, length));
      pair.client().post(new Request().read(3, granted, 0).buffer(ours, 0, length));
      seen(pair.client()).successes(3);
      total += length;
    }

    assertThat(near.count(Counter.VERBS_FALLBACKS)).isZero();
    assertThat(List.of(near.count(Counter.BYTES_OUT), far.count(Counter.BYTES_IN)))
        .containsOnly(2 * total);
    assertThat(List.of(far.count(Counter.BYTES_OUT), near.count(Counter.BYTES_IN)))
        .containsOnly(total);
  }

  private Host on(String device) throws Exception {
    return closeLater(Host.networked("verbs_device " + device, "fabric_timeout_ms 60000").embed());
  }
}
