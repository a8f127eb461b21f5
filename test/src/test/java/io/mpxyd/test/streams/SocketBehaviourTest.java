package io.mpxyd.test.streams;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.socket.ProxyServerSocketFactory;
import io.mpxyd.socket.ProxySocketFactory;
import io.mpxyd.test.system.Background;
import java.io.IOException;
import java.io.InputStream;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import javax.net.ServerSocketFactory;
import javax.net.SocketFactory;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** What programs count on in a socket. With no daemon, it is the JDK's own. */
@ParameterizedClass(name = "{0} daemons")
@ValueSource(ints = {0, 1, 2})
class SocketBehaviourTest extends StreamsTestBase {
  @Parameter int daemons;

  private SocketFactory clients = SocketFactory.getDefault();
  private ServerSocketFactory servers = ServerSocketFactory.getDefault();
  private ServerSocket door;
  private Socket client;
  private Socket server;

  /** The connect returns before the accept is called. */
  @BeforeEach
  void connect() throws Exception {
    farHost = "127.0.0.1";
    if (daemons > 0) {
      start(daemons);
      clients = new ProxySocketFactory(open(near));
      servers = new ProxyServerSocketFactory(open(far));
    }
    door =
        closeLater(
            servers.createServerSocket(
                0, 0, daemons == 0 ? InetAddress.getLoopbackAddress() : null));
    client = closeLater(clients.createSocket(farHost, door.getLocalPort()));
    server = closeLater(door.accept());
  }

  @Test
  void moreThanAnyBufferHoldsIsEchoedAfterAHalfClose() throws Exception {
    byte[] sent = bytes(12 * MIB + 1);
    Background<byte[]> echoed = Background.call(() -> client.getInputStream().readAllBytes());
    Background<Long> echo =
        Background.call(
            () -> {
              try (Socket closing = server) {
                return server.getInputStream().transferTo(server.getOutputStream());
              }
            });

    client.getOutputStream().write(sent);
    client.shutdownOutput();

    assertThat(echo.result()).isEqualTo(sent.length);
    assertThat(Arrays.mismatch(echoed.result(), sent)).isEqualTo(-1);
    assertThat(client.getInputStream().read()).isEqualTo(-1);
    assertThatThrownBy(() -> client.getOutputStream().write(1)).isInstanceOf(SocketException.class);
  }

  @Test
  void timeOutsLoseNothingAndAvailableCountsWhatHasCome() throws Exception {
    InputStream in = server.getInputStream();
    server.setSoTimeout(20);
    door.setSoTimeout(20);
    assertThatThrownBy(in::read).isInstanceOf(SocketTimeoutException.class);
    assertThatThrownBy(door::accept).isInstanceOf(SocketTimeoutException.class);
    assertThat(in.available()).isZero();
    assertThat(in.read(new byte[1], 0, 0)).isZero();
    assertThatThrownBy(() -> in.read(new byte[1], 1, 1))
        .isInstanceOf(IndexOutOfBoundsException.class);

    client.getOutputStream().write(new byte[] {-1, 2, 3});

    soon().until(() -> in.available() == 3);
    assertThat(in.read()).isEqualTo(255);
    assertThat(in.available()).isEqualTo(2);
  }

  @Test
  void closeFromAnotherThreadEndsEveryWait() throws Exception {
    List<FutureTask<?>> waits =
        List.of(
            waiting(() -> client.getInputStream().read(), "read").task,
            waiting(() -> flood(client), "write").task,
            waiting(door::accept, "accept").task);

    client.setSoLinger(true, 0);
    client.close();
    door.close();

    waits.forEach(
        each -> assertThatThrownBy(each::get).cause().isInstanceOf(SocketException.class));
    assertThatThrownBy(client::getInputStream).isInstanceOf(SocketException.class);
    assertThatThrownBy(door::accept).isInstanceOf(SocketException.class);
  }

  @Test
  void shuttingDownInputEndsAReadAndAnInterruptDoesNot() throws Exception {
    Waiting interrupted =
        waiting(() -> List.of(server.getInputStream().read(), Thread.interrupted()), "read");
    interrupted.thread.interrupt();
    client.getOutputStream().write(7);
    assertThat(interrupted.task.get()).isEqualTo(List.of(7, true));

    Waiting reader = waiting(() -> server.getInputStream().read(), "read");
    server.shutdownInput();
    assertThat(reader.task.get()).isEqualTo(-1);
  }

  @Test
  void whatWasWrittenBeforeACloseIsReadAndThenWritesFail() throws Exception {
    client.getOutputStream().write(bytes(50_000));
    client.close();

    assertThat(server.getInputStream().readAllBytes()).isEqualTo(bytes(50_000));
    assertThatThrownBy(() -> flood(server)).isInstanceOf(SocketException.class);
  }

  @Test
  void oneWriteToAPeerThatHasClosedDoesNotFail() throws Exception {
    client.close();
    assertThat(server.getInputStream().read()).isEqualTo(-1);
    assertThatCode(() -> server.getOutputStream().write(1)).doesNotThrowAnyException();
  }

  @Test
  void aCloseThatDoesNotLingerIsAFailureAndNoEnd() throws Exception {
    server.setSoLinger(true, 0);
    server.close();

    assertThatThrownBy(() -> client.getInputStream().read()).isInstanceOf(SocketException.class);
  }

  @Test
  void failuresToBindAndToConnectHaveTheUsualTypes() throws Exception {
    int port = door.getLocalPort();
    assertThatThrownBy(() -> servers.createServerSocket(port)).isInstanceOf(BindException.class);
    door.close();
    assertThatThrownBy(() -> clients.createSocket(farHost, port))
        .isInstanceOf(ConnectException.class);
    assertThatThrownBy(
            () ->
                closeLater(clients.createSocket())
                    .connect(InetSocketAddress.createUnresolved("a.invalid", 1)))
        .isInstanceOf(UnknownHostException.class);
    assertThatThrownBy(closeLater(clients.createSocket())::getOutputStream)
        .isInstanceOf(SocketException.class);
  }

  @Test
  void addressesAndOptionsAreKept() throws Exception {
    client.setTcpNoDelay(true);
    client.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
    client.setSoTimeout(1234);

    assertThat(client.getRemoteSocketAddress())
        .isEqualTo(new InetSocketAddress(farHost, door.getLocalPort()));
    assertThat(server.getLocalPort()).isEqualTo(door.getLocalPort());
    assertThat(server.getInetAddress().isLoopbackAddress()).isTrue();
    assertThat(client.getLocalSocketAddress()).isNotNull();
    assertThat(List.of(client.getTcpNoDelay(), client.getKeepAlive(), server.getKeepAlive()))
        .containsExactly(true, true, false);
    assertThat(List.of(client.getSoTimeout(), client.getSoLinger())).containsExactly(1234, -1);
    assertThat(client.getReceiveBufferSize()).isPositive();
  }

  @Test
  void aServerOnLoopbackTakesOnlyItsOwnHostsClients() throws Exception {
    int port =
        closeLater(servers.createServerSocket(0, 0, InetAddress.getLoopbackAddress()))
            .getLocalPort();

    if (daemons == 2) {
      assertThatThrownBy(() -> clients.createSocket(farHost, port))
          .isInstanceOf(ConnectException.class);
      clients = new ProxySocketFactory(open(far));
    }
    assertThat(closeLater(clients.createSocket("localhost", port)).isConnected()).isTrue();
  }

  @Test
  @Tag("slow")
  void tlsLayersOnTop(@TempDir Path folder) throws Exception {
    SSLSocketFactory tls = tlsContext(keyStore(folder)).getSocketFactory();
    SSLSocket inner = (SSLSocket) tls.createSocket(server, null, true);
    Background<byte[]> received = Background.call(() -> inner.getInputStream().readAllBytes());

    Socket outer = tls.createSocket(client, farHost, door.getLocalPort(), true);
    outer.getOutputStream().write(bytes(100_000));
    outer.shutdownOutput();

    assertThat(received.result()).isEqualTo(bytes(100_000));
  }

  private record Waiting(Thread thread, FutureTask<?> task) {}

  /** Returns once the thread is inside a method of that name. */
  private static Waiting waiting(Callable<?> call, String method) {
    FutureTask<?> task = new FutureTask<>(call);
    Thread thread = new Thread(task);
    thread.setDaemon(true);
    thread.start();
    soon()
        .until(
            () ->
                Arrays.stream(thread.getStackTrace())
                    .anyMatch(at -> at.getMethodName().equals(method)));
    return new Waiting(thread, task);
  }

  private static int flood(Socket socket) throws IOException {
    for (int left = 1024; left > 0; left--) {
      socket.getOutputStream().write(new byte[MIB]);
    }
    return 0;
  }
}
