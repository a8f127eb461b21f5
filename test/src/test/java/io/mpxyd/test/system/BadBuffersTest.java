package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Completion.Status;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RegisteredRegion;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.provider.Zone;
import io.mpxyd.test.system.BadBufferTrial.Use;
import io.mpxyd.test.system.Journal.Entry;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A registered buffer that goes bad fails the request that needs it, and nothing else. */
class BadBuffersTest extends FabricTestBase {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void aRequestForATruncatedFileFailsAndNothingAfterItTakesEffect(Use use) throws Exception {
    for (int length : BadBufferTrial.LENGTHS) {
      new BadBufferTrial(near, far).run(BadBuffer.Kind.TRUNCATED, folder, use, length);
    }
  }

  @Test
  void aReadOfATruncatedFileNeverBringsAnotherZonesBytes() throws Exception {
    Zone other = far.createZone();
    Endpoint insider = connect(PLAIN, PLAIN.zone(other)).client();
    Region secret = Contents.scrambled(Registering.insteadOfAllocating(far), MIB);
    insider.postRead(
        0, near.allocate(MIB), 0, MIB, secret.grant(other, 0, MIB, Access.READ).handle(), 0);
    seen(insider).successes(1);
    BadBuffer file = BadBuffer.Kind.TRUNCATED.make(folder);
    RemoteRegion handle = far.register(file.buffer().asReadOnlyBuffer(), Access.READ).handle();
    Region target = near.allocate(MIB);
    connect();

    file.spoiler().close();
    client.postRead(0, target, 0, MIB, handle, 0);

    assertThat(seen(client).next().status()).isEqualTo(Status.REGION_CLOSED);
    Contents.assertSame(target.buffer(), ByteBuffer.allocate(MIB));
  }

  @Test
  void ofManyMessagesExactlyThoseBeforeTheCutSucceedOnBothSides() throws Exception {
    int count = 200;
    int bytes = 512;
    int whole = 128;
    Path path = Files.createTempFile(folder, "mapped", "");
    RegisteredRegion file = far.register(BadBuffer.map(path, MapMode.READ_WRITE));
    try (FileChannel channel = FileChannel.open(path, StandardOpenOption.WRITE)) {
      channel.truncate(whole * bytes);
    }
    Region source = Contents.scrambled(near, count * bytes);
    connect();
    for (int i = 0; i < count; i++) {
      // The last ones lie in the part that is left, and must not land either.
      server.postReceive(i, file, i < count - 10 ? i * bytes : 0, bytes);
    }

    client.post(
        ids(count).stream()
            .map(id -> new Request().send(id).buffer(source, id * bytes, bytes))
            .toList());

    for (Endpoint side : List.of(client, server)) {
      List<Entry> entries = seen(side).restOf(side);
      assertEachEndedOnce(entries, count);
      assertThat(entries.get(whole - 1).status()).isEqualTo(Status.SUCCESS);
      assertThat(entries.get(whole).status()).isEqualTo(Status.REGION_CLOSED);
    }
    Contents.assertSame(ByteBuffer.wrap(Files.readAllBytes(path)), source.buffer(0, whole * bytes));
  }

  @Test
  void aSoundFileServesEveryKindOfRequestAndACloseWaitsForItsRead() throws Exception {
    Region ours = near.register(BadBuffer.Kind.TRUNCATED.make(folder).buffer());
    Region theirs = far.register(BadBuffer.Kind.TRUNCATED.make(folder).buffer());
    RemoteRegion remote = grantAll(theirs);
    int quarter = BadBuffer.BYTES / 4;
    Contents.scramble(ours.buffer(0, quarter), 1);
    connect();
    server.postReceive(0, theirs, 0, quarter);

    client.postSend(0, ours, 0, quarter);
    client.postWrite(1, ours, 0, quarter, remote, quarter);
    client.post(request.fetchAndAdd(2, remote, 3 * quarter, 5));
    client.post(request.compareAndSwap(3, remote, 3 * quarter, 5, 0));
    client.postRead(4, ours, 2 * quarter, 2 * quarter, remote, 0);
    client.disconnect(PATIENCE);

    List<Entry> entries = seen(client).restOf(client);
    assertThat(entries).extracting(Entry::status).hasSize(5).containsOnly(Status.SUCCESS);
    assertThat(entries.get(3).previousValue()).isEqualTo(5);
    assertThat(seen(server).successes(1)).containsExactly(0L);
    Contents.assertSame(ours.buffer(2 * quarter, quarter), ours.buffer(0, quarter));
    Contents.assertSame(ours.buffer(3 * quarter, quarter), ours.buffer(0, quarter));
  }
}
