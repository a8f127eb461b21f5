package io.mpxyd.test.device;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.protocol.mcm.McmAddr;
import io.mpxyd.provider.Address;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** One run of upstream's own test program on rxe1, as test/upstream/build has made it. */
final class Dtest implements AutoCloseable {
  /** What it plays. An MFO is a card, which goes through upstream's daemon. */
  enum Role {
    HST_CLIENT(false, true),
    MFO_SERVER(true, false),
    MFO_CLIENT(true, true),
    HST_SERVER(false, false);

    final boolean proxied;
    final boolean dials;

    Role(boolean proxied, boolean dials) {
      this.proxied = proxied;
      this.dials = dials;
    }

    String kind() {
      return proxied ? "mfo" : "hst";
    }
  }

  static final int PORT = 45248;

  /**
   * Its server tells its client, by TCP, the LID, the queue pair and the last word of its address.
   */
  private static final int INTRODUCTION_PORT = 15828;

  private static final int INTRODUCTION_BYTES = 128;
  private static final int LID_AT = 2;
  private static final int QUEUE_PAIR_AT = 4;
  private static final int LAST_WORD_AT = 24;
  private static final byte FAMILY = 10;
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final Path built =
      Path.of(Objects.requireNonNull(System.getenv("DAPL_BUILD"), "run test/soft-roce/suite"));
  private final Path providers;
  private ServerSocket introductions;
  private Program daemon;
  private Program program;

  Dtest(Path folder) throws IOException {
    providers =
        Files.writeString(
            folder.resolve("dat.conf"),
            "mcm u2.0 nonthreadsafe default libdaplomcm.so.2 dapl.2.0 \"rxe1 1\" \"\"\n");
  }

  void start(Role role, String executable, String options) throws IOException {
    if (role.proxied) {
      startDaemon();
    }
    if (role.dials) {
      introductions = new ServerSocket(INTRODUCTION_PORT, 1, LOOPBACK);
      introductions.setSoTimeout((int) Program.DEADLINE.toMillis());
    }
    program =
        run(
            role.proxied ? List.of("SCIF_CARD=1", "DAPL_MCM_MFO=1") : List.of(),
            executable,
            options + (role.dials ? " -h 127.0.0.1" : " -P mcm"));
  }

  /** Tells its client where we are. It prints the first two numbers as they lie in memory. */
  void introduce(byte[] mcmAddr) throws IOException {
    ByteBuffer asInMemory = ByteBuffer.wrap(mcmAddr).order(ByteOrder.LITTLE_ENDIAN);
    String text =
        "%04x:%08x:%08x:00000000:mcm"
            .formatted(
                asInMemory.getShort(LID_AT),
                asInMemory.getInt(QUEUE_PAIR_AT),
                ByteBuffer.wrap(mcmAddr).getInt(LAST_WORD_AT));
    try (Socket client = introductions.accept()) {
      client.getOutputStream().write(Arrays.copyOf(text.getBytes(US_ASCII), INTRODUCTION_BYTES));
    }
  }

  /** Asks its server where it is, and waits until it listens. */
  Address locate(int port) {
    String[] numbers =
        Program.soon()
            .ignoreException(ConnectException.class)
            .until(Dtest::readIntroduction, Objects::nonNull)
            .split(":");
    ByteBuffer address = McmAddr.LAYOUT.allocate().put(0, FAMILY);
    address.putInt(LAST_WORD_AT, Integer.parseUnsignedInt(numbers[2], 16));
    address.order(ByteOrder.LITTLE_ENDIAN).putChar(LID_AT, (char) Integer.parseInt(numbers[0], 16));
    address.putInt(QUEUE_PAIR_AT, Integer.parseUnsignedInt(numbers[1], 16));
    awaitOutput("Server waiting for connect request");
    return Address.ofMcmAddr(address.array(), port);
  }

  void awaitOutput(String text) {
    await(program, text);
  }

  /**
   * Returns its output. Its status is 0 whatever has happened, and some errors are only printed.
   */
  String passes() throws InterruptedException {
    String output = output(program.exits(0));
    assertThat(output)
        .contains("Test Complete. PASSED")
        .doesNotContainPattern("ERR:|ERROR[: ]| Error ");
    return output;
  }

  @Override
  public void close() throws IOException {
    try (ServerSocket listening = introductions;
        Program proxy = daemon) {
      if (program != null) {
        program.close();
      }
    }
  }

  private void startDaemon() throws IOException {
    List<String> settings =
        List.of(
            "lock_file " + providers.resolveSibling("lock"),
            "log_file stdout",
            "buffer_pool_mb 8",
            "mcm_affinity 0",
            "mcm_mic0_mss 0",
            "mcm_op_poll 0");
    Path file = Files.write(providers.resolveSibling("mpxyd.conf"), settings);
    daemon = run(List.of(), "mpxyd", "-P -O " + file);
    await(daemon, "Starting server");
  }

  private Program run(List<String> variables, String executable, String options)
      throws IOException {
    String preloaded = built.resolve("libredial.so") + ":" + built.resolve("liblids.so");
    List<Object> command = new ArrayList<>(List.of("env", "LD_PRELOAD=" + preloaded));
    command.addAll(variables);
    command.addAll(List.of("LD_LIBRARY_PATH=" + built, "DAT_OVERRIDE=" + providers));
    command.addAll(List.of("stdbuf", "-oL", built.resolve(executable)));
    command.addAll(List.of(options.split(" ")));
    return Program.start(command.toArray());
  }

  private static String readIntroduction() throws IOException {
    try (Socket server = new Socket(LOOPBACK, INTRODUCTION_PORT)) {
      server.setSoTimeout((int) Program.DEADLINE.toMillis());
      return new String(server.getInputStream().readNBytes(INTRODUCTION_BYTES), US_ASCII);
    }
  }

  private static void await(Program writer, String text) {
    Program.soon().untilAsserted(() -> assertThat(output(writer)).contains(text));
  }

  private static String output(Program writer) {
    return writer.out() + writer.err();
  }
}
