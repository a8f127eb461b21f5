package io.mpxyd.test.device;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion.Operation;
import io.mpxyd.provider.Completion.Status;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RejectedException;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.test.device.Dtest.Role;
import io.mpxyd.test.system.Journal;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Plays the other side of unmodified DAPL 2.1.10's dtest, through our daemon. */
@OnSoftRoce
@Timeout(value = 240, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LiveUpstreamTest extends UpstreamTestBase {
  private enum Scenario {
    SMALL_WRITES,
    LARGE_WRITES,
    SMALL_WRITES_WITH_IMMEDIATE,
    LARGE_WRITES_WITH_IMMEDIATE,
    ECHOES_ROUND_THE_RINGS,
    LARGE_ECHOES,
    WRONG_PRIVATE_DATA,
    REJECTION_WITH_DATA,
    NO_LISTENER,
    EARLY_DISCONNECT
  }

  private static final int SMALL = 64;
  private static final int LARGE = 300_000;

  // What dtest sends and expects. Its only message names its buffer: address, length and key.
  private static final byte[] REQUEST_DATA = countingFrom(1);
  private static final byte[] REPLY_DATA = countingFrom(2);
  private static final byte[] FIRST_BYTES = {0, -1, 0x55, (byte) 0xaa, 0};
  private static final int IMMEDIATE = 0x7777;
  private static final int HANDLE_BYTES = 16;

  private static final int RECEIVES = 4;
  private static final int BURST = 3;
  private static final int GUARD_BYTES = 64;
  private static final Set<Operation> INCOMING = Set.of(Operation.RECEIVE, Operation.RECEIVE_WRITE);

  private final ArrayDeque<Journal.Entry> received = new ArrayDeque<>();
  private Role role;
  private Dtest dtest;
  private int size;
  private Region messages;
  private Region incoming;
  private RemoteRegion theirs;

  /** Each scenario once, with the roles in turn; test/full has each with every role. */
  static Stream<Arguments> cases() {
    boolean all = System.getenv("SOFT_ROCE_FULL") != null;
    Role[] roles = Role.values();
    return Stream.of(Scenario.values())
        .flatMap(
            scenario ->
                (all ? Stream.of(roles) : Stream.of(roles[scenario.ordinal() % roles.length]))
                    .map(role -> Arguments.of(scenario, role)));
  }

  @ParameterizedTest(name = "{0} with an {1}")
  @MethodSource("cases")
  void upstreamWorksWithUs(Scenario scenario, Role played, @TempDir Path folder) throws Exception {
    role = played;
    dtest = closeLater(new Dtest(folder));
    switch (scenario) {
      case SMALL_WRITES -> writeBothWays(SMALL, /* immediate= */ false);
      case LARGE_WRITES -> writeBothWays(LARGE, /* immediate= */ false);
      case SMALL_WRITES_WITH_IMMEDIATE -> writeBothWays(SMALL, /* immediate= */ true);
      case LARGE_WRITES_WITH_IMMEDIATE -> writeBothWays(LARGE, /* immediate= */ true);
      case ECHOES_ROUND_THE_RINGS -> echo(SMALL, 600);
      case LARGE_ECHOES -> echo(LARGE, 10);
      case WRONG_PRIVATE_DATA -> offerWrongPrivateData();
      case REJECTION_WITH_DATA -> rejectWithData();
      case NO_LISTENER -> dialAClosedPort();
      case EARLY_DISCONNECT -> disconnectEarly();
    }
  }

  /** dtest prints its buffer at the end, so letters show that it has every byte. */
  private void writeBothWays(int bytes, boolean immediate) throws Exception {
    establish(bytes, "-B " + BURST + (immediate ? " -w" : ""));
    String letters =
        new String(new Random(1).ints(size, 'a', 'z' + 1).toArray(), /* offset= */ 0, size);
    region.buffer().put(0, letters.getBytes(US_ASCII));

    Request write = new Request().write(0, theirs, 0).buffer(region, 0, size);
    run(immediate ? write.immediate(IMMEDIATE) : write);

    if (immediate) {
      Journal.Entry notice = nextReceive();
      assertThat(List.of(notice.immediate(), notice.length())).containsExactly(IMMEDIATE, size);
      assertHolds(whatDtestWrites(true));
    }
    if (!role.dials) {
      sendHandle();
    }
    assertThat(receiveHandle()).isEqualTo(theirs);
    assertHolds(whatDtestWrites(immediate));
    if (role.dials) {
      sendHandle();
    }
    assertThat(finish()).contains("contains: " + letters);
  }

  /** The client writes, and the server writes it back. Each watches the last byte. */
  private void echo(int bytes, int rounds) throws Exception {
    long inBefore = host.count(Counter.BYTES_IN);
    long outBefore = host.count(Counter.BYTES_OUT);
    establish(bytes, "-D -B " + rounds);
    ByteBuffer outgoing = region.buffer(0, size);
    for (int round = 1; round <= rounds; round++) {
      if (role.dials) {
        awaitLastByte((byte) round);
        outgoing.put(0, incoming.buffer(), 0, size);
      } else {
        fill(outgoing, round).put(0, FIRST_BYTES[(round - 1) % FIRST_BYTES.length]);
        outgoing.put(size - 1, (byte) round);
      }
      run(new Request().write(0, theirs, 0).buffer(region, 0, size));
      if (!role.dials) {
        awaitLastByte((byte) round);
        assertHolds(outgoing);
      }
    }
    finish();

    long each = HANDLE_BYTES + (long) rounds * size;
    assertThat(host.count(Counter.BYTES_IN) - inBefore).as("bytes in").isEqualTo(each);
    assertThat(host.count(Counter.BYTES_OUT) - outBefore).as("bytes out").isEqualTo(each);
  }

  /** So dtest's check of the private data, which all other scenarios pass, is a real one. */
  private void offerWrongPrivateData() throws IOException {
    dtest.start(role, "dtest", "-B 1");
    byte[] wrong = (role.dials ? REPLY_DATA : REQUEST_DATA).clone();
    wrong[47] = 99;

    if (role.dials) {
      endpoint = awaitRequest().accept(PLAIN.privateData(wrong));
      assertEnds(endpoint, Reason.ORDERLY, ErrorCode.DISCONNECTED);
    } else {
      assertThat(rejectionOf(wrong)).isEmpty();
    }

    dtest.awaitOutput("[47]=99 s/be");
  }

  private void rejectWithData() throws Exception {
    dtest.start(role, "dtest-rejecting", "-B 1");

    if (role.dials) {
      awaitRequest().reject(REPLY_DATA);
    } else {
      // Upstream's daemon leaves its client's data out of the REJ.
      assertThat(rejectionOf(REQUEST_DATA)).isEqualTo(role.proxied ? EMPTY : REPLY_DATA);
    }

    dtest.passes();
  }

  private void dialAClosedPort() throws IOException {
    dtest.start(role, "dtest", "-B 1");
    if (role.dials) {
      introduceOurselves();
      dtest.awaitOutput("DAT_CONNECTION_EVENT_NON_PEER_REJECTED");
      return;
    }
    Address closed = dtest.locate(Dtest.PORT + 1);
    if (role.proxied) {
      assertFails(ErrorCode.NO_LISTENER, () -> adapter.connect(closed, PATIENCE));
    } else {
      // An HST addresses its refusal to the LID 0, and so cannot send it.
      Duration brief = Duration.ofSeconds(3);
      assertFails(ErrorCode.TIMED_OUT, () -> adapter.connect(closed, brief), "nothing answered");
      dtest.awaitOutput("NO LISTENER");
      dtest.awaitOutput("create_ah: ERR");
    }
  }

  /** dtest waits for our second message, and must be told that none will come. */
  private void disconnectEarly() throws IOException {
    establish(SMALL, "-v -B 1");
    awaitLastByte((byte) 'b');
    if (role.dials) {
      receiveHandle();
    }

    assertThat(endpoint.disconnect(PATIENCE).reason()).isEqualTo(Reason.ORDERLY);

    dtest.awaitOutput("dat_evd_wait for h_conn_evd completed");
  }

  private void establish(int bytes, String options) throws IOException {
    size = bytes;
    dtest.start(role, "dtest", options + " -b " + size);
    messages = adapter.allocate((RECEIVES + 1) * HANDLE_BYTES);
    incoming = adapter.allocate(size + GUARD_BYTES);
    RemoteRegion ours = incoming.grant(Access.WRITE).handle();
    slot(RECEIVES).putLong(ours.address()).putInt(size).putInt(ours.key());
    if (role.dials) {
      endpoint = awaitRequest().accept(PLAIN.privateData(REPLY_DATA));
    } else {
      dial(REQUEST_DATA);
      assertThat(endpoint.peerPrivateData()).isEqualTo(REPLY_DATA);
    }
    closeLater(endpoint::abort);
    for (int slot = 0; slot < RECEIVES; slot++) {
      endpoint.postReceive(slot, messages, (long) slot * HANDLE_BYTES, HANDLE_BYTES);
    }
    sendHandle();
    theirs = receiveHandle();
    assertThat(theirs.length()).isEqualTo(size);
  }

  private void introduceOurselves() throws IOException {
    dtest.introduce(adapter.mcmAddress(Dtest.PORT).orElseThrow().mcmAddr().orElseThrow());
  }

  private ConnectionRequest awaitRequest() throws IOException {
    Listener listener = closeLater(adapter.listen(Dtest.PORT));
    introduceOurselves();
    ConnectionRequest request = listener.awaitRequest(PATIENCE).orElseThrow();
    assertThat(request.peer()).asString().contains(role.kind());
    assertThat(request.privateData()).isEqualTo(REQUEST_DATA);
    return request;
  }

  private void dial(byte[] privateData) {
    Address server = dtest.locate(Dtest.PORT);
    assertThat(server).asString().contains(role.kind());
    endpoint = adapter.connect(server, PATIENCE, PLAIN.privateData(privateData));
  }

  private byte[] rejectionOf(byte[] privateData) {
    return catchThrowableOfType(RejectedException.class, () -> dial(privateData)).privateData();
  }

  /** The client disconnects. Returns dtest's output. */
  private String finish() throws InterruptedException {
    if (role.dials) {
      assertEnds(endpoint, Reason.ORDERLY, ErrorCode.DISCONNECTED);
    } else {
      assertThat(endpoint.disconnect(PATIENCE).reason()).isEqualTo(Reason.ORDERLY);
    }
    return dtest.passes();
  }

  /** Posts the request, and waits until it has succeeded. */
  private void run(Request request) {
    endpoint.post(request);
    Journal.Entry entry = next();
    for (; INCOMING.contains(entry.operation()); entry = next()) {
      received.add(entry);
    }
    assertThat(entry.status()).as("%s", entry).isEqualTo(Status.SUCCESS);
  }

  private Journal.Entry nextReceive() {
    Journal.Entry entry = received.isEmpty() ? next() : received.remove();
    assertThat(entry.status()).as("%s", entry).isEqualTo(Status.SUCCESS);
    return entry;
  }

  private void sendHandle() {
    run(new Request().send(0).buffer(messages, RECEIVES * HANDLE_BYTES, HANDLE_BYTES));
  }

  private RemoteRegion receiveHandle() {
    Journal.Entry message = nextReceive();
    assertThat(message.length()).isEqualTo(HANDLE_BYTES);
    assertThat(message.immediate()).isNull();
    ByteBuffer handle = slot(message.id());
    return new RemoteRegion(handle.getLong(0), handle.getInt(12), handle.getInt(8));
  }

  private ByteBuffer slot(long number) {
    return messages.buffer(number * HANDLE_BYTES, HANDLE_BYTES);
  }

  private void awaitLastByte(byte mark) {
    Program.soon()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(1))
        .until(() -> incoming.buffer().get(size - 1) == mark);
    VarHandle.acquireFence();
  }

  private void assertHolds(ByteBuffer expected) {
    ByteBuffer guarded = ByteBuffer.allocate(size + GUARD_BYTES).put(0, expected, 0, size);
    assertThat(incoming.buffer().mismatch(guarded)).as("the first wrong byte").isEqualTo(-1);
  }

  private ByteBuffer whatDtestWrites(boolean immediate) {
    byte[] bytes = new byte[size];
    Arrays.fill(bytes, (byte) 'b');
    String text =
        (role.dials ? "client" : "server")
            + " RDMA write data..."
            + (immediate ? "rdma writes completed == " + BURST : "");
    ByteBuffer written = ByteBuffer.wrap(bytes).put(0, (text + '\0').getBytes(US_ASCII));
    return immediate ? written.put(size - 1, (byte) (BURST - 1)) : written;
  }

  private static byte[] countingFrom(int first) {
    byte[] bytes = new byte[48];
    for (int at = 0; at < bytes.length; at++) {
      bytes[at] = (byte) (first + at);
    }
    return bytes;
  }
}
