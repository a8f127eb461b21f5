package io.mpxyd.test.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class DoctorTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  @TempDir private static Path folder;
  private static Node near;

  @BeforeAll
  static void start() throws IOException {
    near = new Node(folder, "near", "key");
  }

  @AfterAll
  static void stop() {
    near.close();
  }

  private static Program doctor(String host) throws IOException {
    return Program.mpxy("doctor", host, "--socket", near.socket);
  }

  private static List<String> failures(Program doctor) throws InterruptedException {
    return doctor.exits(1).out().lines().filter(line -> line.startsWith("FAIL")).toList();
  }

  @Test
  void twoHealthyHostsPassEveryCheckWithoutAnRdmaDevice() throws Exception {
    try (Node far = new Node(folder, "far", "key");
        Program doctor = doctor(far.host())) {
      String out = doctor.exits(0).out();
      Stream.of(
              "socket",
              "permissions",
              "versions",
              "shared memory",
              "key",
              "fabric local",
              "fabric tcp",
              "reachability",
              "link")
          .forEach(check -> assertThat(out).contains("ok    " + check));
      assertThat(out).contains("limits", "fabric verbs");
    }
  }

  @Test
  void aWrongKeyIsExplained() throws Exception {
    try (Node far = new Node(folder, "stranger", "other-key");
        Program doctor = doctor(far.host())) {
      assertThat(failures(doctor))
          .singleElement()
          .asString()
          .contains("different cluster keys", "fabric_key_file", "--reload");
    }
  }

  @Test
  void aClosedPortASilentHostAndAMuteListenerAreToldApart() throws Exception {
    try (Socket closed = new Socket();
        ServerSocket mute = new ServerSocket(0, 10, LOOPBACK);
        ServerSocket full = new ServerSocket(0, 1, LOOPBACK);
        // Once its backlog is full, the kernel drops further packets, as a firewall would.
        Socket first = new Socket(LOOPBACK, full.getLocalPort());
        Socket second = new Socket(LOOPBACK, full.getLocalPort())) {
      closed.bind(new InetSocketAddress(LOOPBACK, 0));
      try (Program ofSilent = doctor("127.0.0.1:" + full.getLocalPort());
          Program ofMute = doctor("127.0.0.1:" + mute.getLocalPort());
          Program ofClosed = doctor("127.0.0.1:" + closed.getLocalPort())) {
        assertThat(failures(ofClosed))
            .singleElement()
            .asString()
            .contains("is closed", "start mpxyd there");
        assertThat(failures(ofMute))
            .singleElement()
            .asString()
            .contains("says nothing", "stuck mpxyd");
        assertThat(failures(ofSilent)).singleElement().asString().contains("is silent", "firewall");
      }
    }
  }

  @Test
  void withoutADaemonItSaysHowToStartOneAndWhatWouldPreventIt() throws Exception {
    Path file = Files.writeString(folder.resolve("bad.conf"), "fabric_listen 127.0.0.1\n");
    try (Program doctor = Program.mpxy("doctor", "--socket", folder.resolve("none"), "-O", file)) {
      assertThat(failures(doctor))
          .satisfiesExactly(
              line -> assertThat(line).contains("configuration", "fabric_key_file"),
              line -> assertThat(line).contains("no daemon runs", "systemctl start mpxyd"));
      assertThat(doctor.out()).contains("ok    shared memory");
    }
  }
}
