package io.mpxyd.test.isolation;

import static io.mpxyd.channel.Libc.C;
import static io.mpxyd.test.tools.Program.soon;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.EventFd;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixAttr;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixDeviceAttr;
import io.mpxyd.protocol.mix.MixGrant;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixOpen;
import io.mpxyd.protocol.mix.MixPortAttr;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.test.system.Holdings;
import io.mpxyd.test.system.RawClient;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Each way in which a client can break the rules costs that client alone. */
class HostileClientTest extends IsolationTestBase {
  private static final int MFD_CLOEXEC_AND_SEALING = 3;
  private static final int F_ADD_SEALS = 1033;
  private static final int SEAL_SHRINK_AND_GROW = 6;
  private static final int PAGE = 4096;

  @Test
  void garbageAndMessagesOutOfPlaceEndTheirClientWithACountedReason() throws Exception {
    start();
    byte[] noise = new byte[1000];
    new Random(1).nextBytes(noise);
    ByteBuffer unnamed = RawClient.hello(Mix.VERSION, Mix.VERSION);
    unnamed.put(MixHello.NAME.offset(), "x".repeat(MixHello.NAME.size()).getBytes(UTF_8));
    ByteBuffer wordy = Mix.message(MixOp.CM_REJECT);
    McmMsg.P_SIZE.put(wordy, MixCm.MSG_AT, 65);

    RawClient noisy = raw();
    noisy.write(ByteBuffer.wrap(noise), UnixTransfer.NO_DESCRIPTOR);
    assertDropped(noisy, "a MIX message cannot have");
    assertDropped(raw(), unnamed, "a name with no NUL");
    assertDropped(raw().open(), wordy, "over 64 bytes of private data");
    assertDropped(raw().open(), Mix.message(MixOp.IA_OPEN), "opened twice");
    assertDropped(raw().open(), Mix.message(MixOp.CONNECT).slice(0, 20), "wrong size");
    assertThat(count(Counter.CLIENTS_DROPPED)).isEqualTo(5);
  }

  @Test
  void aSlotWithAnUnknownOpcodeOrTooManySpansEndsItsClient() throws Exception {
    start();
    Listener listener = good.listen(0);
    Intruder unknown = intruder();
    Intruder spans = intruder();
    unknown.connect(listener);
    spans.connect(listener);

    unknown.fill(0, 99, 0, 0, 0, 0, 0);
    unknown.produce(1);
    spans.fill(0, Opcode.SEND, 5, 0, 5 * WorkSlot.SPAN_BYTES, 0, 0);
    spans.produce(1);

    assertDropped(unknown.raw, "unknown opcode");
    assertDropped(spans.raw, "over 4 spans");
  }

  @Test
  void rangesThatWrapAndAnotherClientsKeyChangeNoByte() throws Exception {
    start();
    Listener listener = good.listen(0);
    Region granted = good.allocate(PAGE);
    Region others = open(host).allocate(PAGE);
    RemoteRegion handle = granted.grant(Access.WRITE).handle();
    RemoteRegion stolen = others.grant(Access.WRITE).handle();

    assertWriteFails(listener, 0, -8, handle.key(), Cause.ACCESS_DENIED);
    assertWriteFails(
        listener, 0, handle.address() + Long.MAX_VALUE - 7, handle.key(), Cause.ACCESS_DENIED);
    assertWriteFails(listener, 0, stolen.address(), stolen.key(), Cause.ACCESS_DENIED);
    assertWriteFails(
        listener, Long.MAX_VALUE - 7, handle.address(), handle.key(), Cause.REGION_CLOSED);
    assertThat(List.of(granted.buffer(), others.buffer())).containsOnly(ByteBuffer.allocate(PAGE));

    Intruder intruder = intruder();
    ByteBuffer grant = Mix.message(MixOp.GRANT_OPEN);
    MixGrant.ZONE.put(grant, intruder.zone);
    MixGrant.REGION_ID.put(grant, intruder.region);
    MixGrant.OFFSET.put(grant, 8);
    MixGrant.LENGTH.put(grant, Long.MAX_VALUE - 7);
    assertThat(intruder.raw.statusOf(grant)).isEqualTo(MixStatus.EINVAL);
    assertThat(intruder.raw.statusOf(intruder.queueAt(Long.MAX_VALUE - 63, 9)))
        .isEqualTo(MixStatus.EINVAL);
  }

  @Test
  void slotsAndPositionsRewrittenWhileTheDaemonReadsThemReachNothingOutsideTheGrant()
      throws Exception {
    start();
    Listener listener = good.listen(0);
    Region target = good.allocate(3 * PAGE);
    RemoteRegion handle = target.grant(PAGE, PAGE, Access.WRITE).handle();
    Random random = new Random(2);
    for (int round = 0; round < 10; round++) {
      Intruder intruder = intruder();
      intruder.connect(listener);
      intruder.arena.window(0).put(Intruder.ARENA_BYTES - PAGE, ones(PAGE));
      for (long slot = 0; slot < Intruder.SLOTS; slot++) {
        intruder.fill(
            slot,
            Opcode.WRITE,
            1,
            Intruder.ARENA_BYTES - PAGE,
            PAGE,
            handle.address(),
            handle.key());
      }
      intruder.produce(Intruder.SLOTS);
      soon().until(() -> intruder.sends.released() == Intruder.SLOTS);
      ByteBuffer ring = intruder.sends.bytes();
      for (int flips = 0; flips < 5000; flips++) {
        intruder.produce(intruder.sends.released() + Intruder.SLOTS);
        int at = intruder.sends.slotAt(random.nextInt(Intruder.SLOTS)) + random.nextInt(48);
        byte right = ring.get(at);
        ring.put(at, (byte) random.nextInt());
        Thread.onSpinWait();
        ring.put(at, right);
      }
      intruder.produce(-1);
    }
    bystanders.awaitProgress();

    assertThat(target.buffer().slice(0, PAGE)).isEqualTo(ByteBuffer.allocate(PAGE));
    assertThat(target.buffer().slice(2 * PAGE, PAGE)).isEqualTo(ByteBuffer.allocate(PAGE));
    assertThat(target.buffer().slice(PAGE, PAGE)).isNotEqualTo(ByteBuffer.allocate(PAGE));
  }

  @Test
  void memoryThatIsShrunkHugeOrNoMemfdIsRefusedAndMappedMemoryCannotBePunched() throws Exception {
    start();
    RawClient raw = raw().open();

    assertNotMapped(raw, sealed(PAGE), 2 * PAGE, "its size is not the one stated");
    assertNotMapped(raw, sealed(1L << 39), 1L << 39, "it has holes");
    assertNotMapped(raw, sealed(1L << 50), 1L << 50, "limit_mapped_bytes");
    assertNotMapped(raw, sealed(PAGE), -PAGE, "its size is not the one stated");
    assertNotMapped(raw, EventFd.create(), PAGE, "not a memfd");

    int madvRemove = 9;
    SealedMemory.Created punched = SealedMemory.create(2 * PAGE);
    assertThat(C.madvise(punched.memory().address(), PAGE, madvRemove)).isZero();
    assertNotMapped(raw, punched.descriptor(), 2 * PAGE, "it has holes");
    SealedMemory.retire(punched.memory());
    assertThat(C.madvise(intruder().arena.address(), PAGE, madvRemove)).isEqualTo(-1);
  }

  @Test
  void surplusAndLingeringDescriptorsAreClosedOffTheEngine() throws Exception {
    start();
    long pid = ProcessHandle.current().pid();
    Holdings before = Holdings.of(pid);
    try (ServerSocket silent = silentPort();
        RawClient lingering = new RawClient(host);
        RawClient surplus = new RawClient(host)) {
      BadDescriptors.passLingering(lingering, silent);
      soon().until(() -> BadDescriptors.threadsStuckClosing() > 0);
      BadDescriptors.passSurplus(surplus);

      assertDropped(surplus, "descriptors that no request uses");
      bystanders.awaitProgress();
    }
    before.awaitNoMoreIn(pid);
  }

  @Test
  void aDoorbellRungWithoutEndIsMutedYetItsClientsWorkIsStillDone() throws Exception {
    start();
    Intruder intruder = intruder();
    Endpoint server = intruder.connect(good.listen(0));
    soon()
        .until(
            () -> {
              for (int i = 0; i < 20_000; i++) {
                intruder.ring();
              }
              return count(Counter.DOORBELLS_MUTED) > 1;
            });

    server.post(new Request().receive(1));
    intruder.fill(0, Opcode.SEND, 0, 0, 0, 0, 0);
    intruder.produce(1);

    server.completions().take(Completion::requireSuccess, PATIENCE);
  }

  @Test
  void anHonestDoorbellIsNeverMutedEvenIfEveryMessageNeedsIt() throws Exception {
    start("mcm_op_poll 0");
    Pair pair = connect(good, PLAIN, good, PLAIN);
    for (int i = 0; i < 500; i++) {
      assertWorks(pair);
    }
    assertThat(count(Counter.DOORBELLS_MUTED)).isZero();
  }

  @Test
  void aClientThatNeverReadsIsNoLongerReadAndLosesNoAnswer() throws Exception {
    start();
    RawClient raw = raw().open();
    UnixTransfer transfer = new UnixTransfer();
    int asked = 0;
    // The second pass fills what the daemon has read since the first.
    for (int pass = 0; pass < 2; pass++) {
      while (transfer.send(raw.descriptor(), Mix.framed(Mix.message(MixOp.QUERY_DEVICE)), -1) > 0) {
        assertThat(++asked).as("requests taken while no answer is read").isLessThan(100_000);
      }
      bystanders.awaitProgress();
    }

    for (int i = 0; i < asked; i++) {
      assertThat(MixHdr.OP.get(raw.next().orElseThrow())).isEqualTo(MixOp.QUERY_DEVICE.code);
    }
  }

  @Test
  void everyUnusedByteOfAnAnswerOrEventIsZero() throws Exception {
    start();
    RawClient raw = raw();
    assertZeroPadded(raw.call(RawClient.hello(Mix.VERSION, Mix.VERSION)), MixHello.LAYOUT);
    assertZeroPadded(raw.call(Mix.message(MixOp.IA_OPEN)), MixOpen.LAYOUT);
    assertZeroPadded(raw.call(Mix.message(MixOp.PROV_ATTR)), MixAttr.LAYOUT);
    assertZeroPadded(raw.call(Mix.message(MixOp.QUERY_DEVICE)), MixDeviceAttr.LAYOUT);
    assertZeroPadded(raw.call(Mix.message(MixOp.QUERY_PORT, 1)), MixPortAttr.LAYOUT);
    Address address = Address.local(MixListen.SID.get(raw.call(Mix.message(MixOp.LISTEN))));
    good.startConnect(address, PATIENCE, PLAIN.privateData(ones(1)));
    ByteBuffer event = raw.next().orElseThrow();

    assertThat(McmMsg.P_DATA.get(event, MixCm.MSG_AT)).isEqualTo(Arrays.copyOf(ones(1), 64));
    assertZeroPadded(event, MixCm.LAYOUT);
  }

  private void assertDropped(RawClient raw, ByteBuffer message, String reason) {
    raw.send(message);
    assertDropped(raw, reason);
  }

  private void assertWriteFails(Listener listener, long from, long address, int key, Cause cause)
      throws IOException {
    Intruder intruder = intruder();
    intruder.connect(listener);
    intruder.fill(0, Opcode.WRITE, 1, from, 16, address, key);
    intruder.arena.window(0).put(8, ones(8));
    intruder.produce(1);
    assertThat(intruder.awaitEnd()).isEqualTo(cause);
  }

  private static void assertNotMapped(RawClient raw, int descriptor, long size, String reason) {
    assertThat(MixHdr.STATUS.get(raw.map(descriptor, size))).isEqualTo(MixStatus.ENOMEM);
    assertThat(raw.explanation).contains(reason);
  }

  private static int sealed(long size) {
    int memfd = C.memfd_create("mpxyd", MFD_CLOEXEC_AND_SEALING);
    assertThat(C.ftruncate(memfd, size)).isZero();
    assertThat(C.fcntl(memfd, F_ADD_SEALS, SEAL_SHRINK_AND_GROW)).isZero();
    return memfd;
  }

  private static byte[] ones(int count) {
    byte[] bytes = new byte[count];
    Arrays.fill(bytes, (byte) 1);
    return bytes;
  }

  private static void assertZeroPadded(ByteBuffer message, Layout layout) {
    eraseValues(message, 0, layout);
    assertThat(message.array()).as(layout.name()).containsOnly(0);
  }

  private static void eraseValues(ByteBuffer message, int base, Layout layout) {
    for (Field field : layout.fields()) {
      if (field instanceof Field.Nested nested) {
        for (int i = 0; i < nested.count(); i++) {
          eraseValues(
              message, base + nested.offset() + i * nested.layout().size(), nested.layout());
        }
      } else {
        int used =
            field instanceof Field.Chars text ? text.get(message, base).length() : field.size();
        message.put(base + field.offset(), new byte[used]);
      }
    }
  }
}
