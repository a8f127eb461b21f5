package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.test.system.Journal.Entry;
import java.util.ArrayList;
import java.util.List;

/** An endpoint's writes into the middle of a peer's region, which cannot all finish. */
final class Traffic {
  static final int RECEIVES = 5;
  private static final int REQUESTS = 200;
  private static final int BYTES = 4 << 20;
  private static final int MARGIN = 4096;

  final Region source;
  private final Region target;

  /** Returns once the first bytes have landed. The peer must post no receive. */
  Traffic(Adapter from, Endpoint endpoint, Adapter to) {
    source = from.allocate(BYTES);
    Contents.fill(source.buffer(), 1);
    target = to.allocate(BYTES + 2 * MARGIN);
    RemoteRegion handle = target.grant(Access.WRITE).handle();
    List<Request> batch = new ArrayList<>();
    for (int id = 0; id < REQUESTS; id++) {
      batch.add(
          id == REQUESTS - 2
              ? new Request().send(id)
              : new Request().write(id, handle, MARGIN).buffer(source, 0, BYTES));
    }
    SystemTestBase.ids(RECEIVES).forEach(id -> endpoint.post(new Request().receive(id)));
    endpoint.post(batch);
    Contents.awaitByte(target.buffer(), MARGIN, 1);
  }

  /** Each request ended once, the failed ones with that code, and no byte went astray. */
  void assertEndedWith(ErrorCode code, List<Entry> entries) {
    SystemTestBase.assertEachEndedOnce(SystemTestBase.outbound(entries), REQUESTS);
    SystemTestBase.assertEachEndedOnce(SystemTestBase.receives(entries), RECEIVES);
    assertThat(entries)
        .filteredOn(entry -> entry.failure() != null)
        .hasSizeGreaterThanOrEqualTo(RECEIVES + 2)
        .allSatisfy(entry -> SystemTestBase.assertIs(entry.failure(), code));
    Entry first = SystemTestBase.outbound(entries).get(0);
    assertThat(first.failure() == null || first.deliveryUnknown())
        .as("the write that began is not called undelivered")
        .isTrue();
    Contents.assertOnlyTouched(target, MARGIN, BYTES);
  }
}
