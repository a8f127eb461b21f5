package io.mpxyd.test.system;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion.Status;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RegisteredRegion;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.test.tools.Program;
import io.mpxyd.tools.monitor.Observer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What sets registered regions apart. The tests of allocated ones run on them too. */
@Tag("slow")
class RegisteredMemoryTest extends FabricTestBase {
  private static final int FILES = 10_000;
  private static final int READERS = 200;
  private static final int MOST_FILE_BYTES = 9000;

  @Test
  void whatCannotBeDoneWithABufferIsRefusedAtOnce() {
    connect();
    ByteBuffer readOnly = ByteBuffer.allocateDirect(64).asReadOnlyBuffer();
    ByteBuffer odd = ByteBuffer.allocateDirect(64).slice(1, 32);
    RegisteredRegion region = near.register(readOnly);
    RemoteRegion remote = grantAll(far.allocate(64));
    ErrorCode invalid = ErrorCode.INVALID_ARGUMENT;

    assertFails(invalid, () -> near.register(ByteBuffer.allocate(1)), "heap buffer");
    assertFails(invalid, () -> near.register(readOnly, Access.WRITE), "read-only");
    assertFails(invalid, () -> region.grant(Access.ATOMIC), "read-only");
    assertFails(invalid, () -> client.postReceive(0, region, 0, 1), "read-only");
    assertFails(invalid, () -> client.postRead(0, region, 0, 1, remote, 0), "read-only");
    assertFails(invalid, () -> near.register(odd, Access.ATOMIC), "multiple of 8");
    assertFails(invalid, region::handle, "no rights");
    assertWorks(new Pair(client, server));
  }

  @Test
  void theRegionIsTheWholeBufferWhichKeepsItsContentsAfterwards() {
    connect();
    ByteBuffer buffer = ByteBuffer.allocateDirect(100).position(7).limit(9);
    RegisteredRegion region = far.register(buffer, Access.WRITE);

    client.post(request.write(1, region.handle(), 99).inline(new byte[] {42}, 0, 1));
    seen(client).successes(1);

    assertThat(region.handle().address()).isEqualTo(region.address());
    region.close();
    far.close();
    assertThat(buffer.position()).isEqualTo(7);
    assertThat(buffer.clear().get(99)).isEqualTo((byte) 42);
  }

  @Test
  void aWriteToAllocatedMemoryDoesNotOvertakeOneToRegisteredMemory() {
    connect();
    Region source = near.allocate(MIB);
    Region data = Registering.newRegion(far, MIB);
    Region flag = far.allocate(1);
    RemoteRegion dataHandle = grantAll(data);
    RemoteRegion flagHandle = grantAll(flag);
    for (int round = 1; round < 100; round++) {
      source.buffer().put(MIB - 1, (byte) round);
      client.postWrite(0, source, 0, MIB, dataHandle, 0);
      client.postWrite(1, source, MIB - 1, 1, flagHandle, 0);

      Contents.awaitByte(flag.buffer(), 0, round);

      assertThat(data.buffer().get(MIB - 1)).isEqualTo((byte) round);
      seen(client).successes(2);
    }
  }

  @Test
  void anyMixOfRegionsAndRequestsEndsAsIfEachHadRunAlone() {
    int bytes = 6 * MIB;
    connect();
    List<Region> own = List.of(near.allocate(bytes), Registering.newRegion(near, bytes));
    List<Region> peers = List.of(far.allocate(bytes), Registering.newRegion(far, bytes));
    List<RemoteRegion> handles = peers.stream().map(FabricTestBase::grantAll).toList();
    List<Region> all = Stream.concat(own.stream(), peers.stream()).toList();
    List<ByteBuffer> model = new ArrayList<>();
    for (Region region : all) {
      Contents.scramble(region.buffer(), model.size());
      model.add(ByteBuffer.allocate(bytes).put(0, region.buffer(), 0, bytes));
    }
    Random random = new Random(6868);
    for (int round = 0; round < 12; round++) {
      // What is written is not read in the same round, as a READ may pass an unfinished source.
      boolean readsFirst = round % 2 == 0;
      for (int i = 0; i < 40; i++) {
        boolean read = readsFirst && i < 20;
        int peer = random.nextInt(2);
        int at = random.nextInt(MIB);
        if (read) {
          request.read(i, handles.get(peer), at);
        } else {
          request.write(i, handles.get(peer), at);
        }
        for (int spans = 1 + random.nextInt(4); spans > 0; spans--) {
          int which = random.nextInt(2);
          int length = random.nextInt(random.nextBoolean() ? 300 : MIB);
          int offset = (spans - 1) * (3 * MIB / 2) + random.nextInt(MIB / 2);
          request.buffer(own.get(which), offset, length);
          if (read) {
            model.get(which).put(offset, model.get(2 + peer), at, length);
          } else {
            model.get(2 + peer).put(at, model.get(which), offset, length);
          }
          at += length;
        }
        client.post(request);
      }
      assertThat(seen(client).successes(40)).isEqualTo(ids(40));
      for (int i = 0; i < all.size(); i++) {
        Contents.assertSame(all.get(i).buffer(), model.get(i));
      }
    }
  }

  @Test
  void aPausedOwnerDelaysItsPeersAndNobodyElseAndAKilledOneConfirmsNothing() throws Exception {
    Program owner = closeLater(Program.smallJava(List.of(), BufferOwner.class, hosts.far().socket));
    Address address = Address.parse(owner.awaitErr("listening on (\\S+)"));
    int bytes = BufferOwner.BYTES;
    Region source = Contents.scrambled(Registering.insteadOfAllocating(near), bytes);
    Region copy = Registering.newRegion(near, bytes);
    // More than the staging that the writer starts with.
    List<Endpoint> writers =
        Stream.generate(() -> near.connect(address, PATIENCE)).limit(80).toList();
    Endpoint first = writers.get(0);
    RemoteRegion handle = RemoteRegion.fromBytes(first.peerPrivateData());
    connect();
    RemoteRegion bystander = grantAll(Registering.newRegion(far, bytes));

    pause(owner);
    writers.forEach(w -> w.postWrite(0, source, 0, w == first ? bytes : MIB, handle, 0));
    first.postRead(1, copy, 0, bytes, handle, 0);
    soon().until(() -> stalls().contains("not_copied"));
    client.postWrite(0, source, 0, bytes, bystander, 0);
    seen(client).successes(1);
    writers.forEach(w -> assertThat(w.completions().poll(seen(w))).isZero());

    owner.signal("CONT");
    writers.forEach(w -> seen(w).successes(w == first ? 2 : 1));
    Contents.assertSame(copy.buffer(), source.buffer());

    pause(owner);
    first.postWrite(2, source, 0, 1000, handle, 0);
    soon().until(() -> stalls().contains("not_copied"));
    owner.signal("KILL");
    Journal.Entry lost = seen(first).next();
    assertThat(lost.status()).isEqualTo(Status.FLUSHED);
    assertThat(lost.deliveryUnknown()).isTrue();
  }

  @Test
  @Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD) // In the emulated guest.
  void tenThousandReadOnlyMappedFilesAreServedToTwoHundredReaders(@TempDir Path folder)
      throws IOException {
    List<RemoteRegion> files = new ArrayList<>();
    for (int i = 0; i < FILES; i++) {
      Path path = Files.write(folder.resolve("file"), contentsOf(i).array());
      try (FileChannel file = FileChannel.open(path)) {
        ByteBuffer mapped = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size());
        files.add(far.register(mapped, Access.READ).handle());
      }
      Files.delete(path);
    }
    CompletionQueue queue = near.createCompletionQueue(READERS);
    Listener listener = far.listen(0);
    List<Endpoint> readers = new ArrayList<>();
    while (readers.size() < READERS) {
      readers.add(
          connect(near, PLAIN.completions(queue), listener.address(), listener, PLAIN).client());
    }
    Region target = near.allocate(READERS * MOST_FILE_BYTES);

    for (int first = 0; first < FILES; first += READERS) {
      for (int i = 0; i < READERS; i++) {
        RemoteRegion file = files.get(first + i);
        readers.get(i).postRead(i, target, i * MOST_FILE_BYTES, (int) file.length(), file, 0);
      }
      seen(queue).successes(READERS);
      for (int i = 0; i < READERS; i++) {
        ByteBuffer expected = contentsOf(first + i);
        Contents.assertSame(target.buffer(i * MOST_FILE_BYTES, expected.capacity()), expected);
      }
    }
  }

  private static ByteBuffer contentsOf(int file) {
    ByteBuffer contents = ByteBuffer.allocate(file * 37 % MOST_FILE_BYTES);
    Contents.scramble(contents, file);
    return contents;
  }

  /** A signal is sent before its threads have all stopped. */
  static void pause(Program program) throws Exception {
    program.signal("STOP");
    soon()
        .until(
            () -> {
              try (Stream<Path> threads = Files.list(Path.of("/proc/" + program.pid() + "/task"))) {
                for (Path thread : threads.toList()) {
                  if (!Files.readString(thread.resolve("stat")).contains(") T ")) {
                    return false;
                  }
                }
                return true;
              }
            });
  }

  private static List<String> stalls() {
    try (Observer observer = Observer.open(hosts.far().socket, "test")) {
      return observer.snapshot().all(Row.Endpoint.class).stream().map(Row.Endpoint::stall).toList();
    }
  }
}
