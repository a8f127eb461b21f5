package io.mpxyd.test.streams;

import static io.mpxyd.test.tools.Program.soon;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.grpc.CallOptions;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.examples.GrpcEcho;
import io.mpxyd.examples.HttpsGet;
import io.mpxyd.examples.JdbcQuery;
import io.mpxyd.netty.ProxyEventLoopGroup;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.tools.Program;
import io.mpxyd.test.verbs.OrdinaryUser;
import io.netty.channel.EventLoopGroup;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Libraries from Maven Central, unchanged, across two daemons. */
@Tag("slow")
class LibrariesTest extends StreamsTestBase {
  private static final Path POSTGRES = Path.of("/opt/mpxyd-tests/postgresql/bin");
  private static final String TEXT = "0123456789".repeat(10_000);

  @TempDir Path folder;

  @BeforeEach
  void startDaemons() throws Exception {
    start(2);
  }

  @Test
  void grpcMakesUnaryCallsUntilItsServerIsKilled() throws Exception {
    Program server = example(far, "", GrpcEcho.class, 7000);
    soon().until(() -> server.out().contains("listening on port 7000"));
    assertThat(example(near, "", GrpcEcho.class, farHost, 7000).exits(0).out().lines())
        .contains("Hello");
    ManagedChannel channel = channelTo(7000);
    assertThat(call(channel, GrpcEcho.ECHO, CallOptions.DEFAULT)).isEqualTo(TEXT);

    server.signal("KILL");
    server.awaitExit(PATIENCE);

    // gRPC fails a call that meets the closing itself with UNKNOWN, on any transport.
    soon().until(() -> channel.getState(false) != ConnectivityState.READY);
    assertThatThrownBy(() -> call(channel, GrpcEcho.ECHO, CallOptions.DEFAULT))
        .hasMessageContaining("UNAVAILABLE");
  }

  @Test
  void grpcStreamsEachWayAndKeepsDeadlines() throws Exception {
    MethodDescriptor<String, String> down = method("Down", MethodType.SERVER_STREAMING);
    MethodDescriptor<String, String> up = method("Up", MethodType.CLIENT_STREAMING);
    MethodDescriptor<String, String> mute = method("Mute", MethodType.UNARY);
    ServerServiceDefinition service =
        ServerServiceDefinition.builder("Test")
            .addMethod(down, ServerCalls.asyncServerStreamingCall(LibrariesTest::repeat))
            .addMethod(
                up,
                ServerCalls.asyncClientStreamingCall(
                    answers ->
                        collect(all -> endWith("" + Collections.frequency(all, TEXT), answers))))
            .addMethod(mute, ServerCalls.asyncUnaryCall((text, answers) -> {}))
            .build();
    Server server = GrpcEcho.serverAt(0, loop(far)).addService(service).build().start();
    closeLater((AutoCloseable) () -> server.shutdownNow().awaitTermination());
    ManagedChannel channel = channelTo(server.getPort());

    assertThat(ClientCalls.blockingServerStreamingCall(channel, down, CallOptions.DEFAULT, TEXT))
        .toIterable()
        .hasSize(100)
        .allMatch(TEXT::equals);
    CompletableFuture<List<String>> counted = new CompletableFuture<>();
    repeat(
        TEXT,
        ClientCalls.asyncClientStreamingCall(
            channel.newCall(up, CallOptions.DEFAULT), collect(counted::complete)));
    assertThat(counted.get()).containsExactly("100");
    assertThatThrownBy(
            () -> call(channel, mute, CallOptions.DEFAULT.withDeadlineAfter(100, MILLISECONDS)))
        .hasMessageContaining("DEADLINE_EXCEEDED");
    assertThat(far.count(Counter.BYTES_IN)).isGreaterThan(100L * TEXT.length());
  }

  @Test
  void okHttpFetchesOverTls() throws Exception {
    Path store = keyStore(folder);
    HttpsServer server = HttpsServer.create(Host.freeAddress(), 0);
    server.setHttpsConfigurator(new HttpsConfigurator(tlsContext(store)));
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(TEXT.getBytes(StandardCharsets.UTF_8));
          }
        });
    server.start();
    closeLater((AutoCloseable) () -> server.stop(0));
    forward(443, server.getAddress());

    String trust =
        "-Djavax.net.ssl.trustStore=%s -Djavax.net.ssl.trustStorePassword=%s"
            .formatted(store, PASSWORD);
    Program client = example(near, trust, HttpsGet.class, "https://" + farHost + "/");

    assertThat(client.exits(0).out().strip()).isEqualTo(TEXT);
    assertThat(near.count(Counter.BYTES_IN)).isGreaterThan(TEXT.length());
  }

  @Test
  void theJdbcDriverLoadsTheFactoryByNameAndQueriesPostgres() throws Exception {
    need(
        Files.exists(POSTGRES) && "root".equals(System.getProperty("user.name")),
        "root, and " + POSTGRES);
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
    Path data = folder.resolve("data");
    asNobody("initdb", "--no-sync", "--auth=trust", "--username=test", "--locale=C", data).exits(0);
    Files.writeString(data.resolve("pg_hba.conf"), "host all all 127.0.0.0/8 trust\n");
    InetSocketAddress tcp = Host.freeAddress();
    Program server =
        asNobody(
            "postgres",
            "-D",
            data,
            "-h",
            tcp.getAddress().getHostAddress(),
            "-p",
            tcp.getPort(),
            "-k",
            folder);
    server.awaitErr("ready to accept connections");
    forward(5432, tcp);

    Program client =
        example(
            near,
            "",
            JdbcQuery.class,
            farHost + ":5432/postgres",
            "test",
            "select n from generate_series(1, 50000) as n");

    assertThat(client.exits(0).out().lines().mapToLong(Long::parseLong).sum())
        .isEqualTo(50_000L * 50_001 / 2);
    assertThat(near.count(Counter.BYTES_IN)).isGreaterThan(500_000);
    server.signal("INT");
    server.exits(0);
  }

  private Program asNobody(String program, Object... arguments) throws Exception {
    OrdinaryUser.needs("setpriv");
    List<Object> command =
        new ArrayList<>(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
    command.addAll(List.of("env", "--chdir=" + folder, POSTGRES.resolve(program)));
    command.addAll(List.of(arguments));
    return closeLater(Program.start(command.toArray()));
  }

  private void forward(int port, InetSocketAddress service) throws Exception {
    String tcp = service.getAddress().getHostAddress() + ":" + service.getPort();
    closeLater(Program.mpxy("forward", "--socket", far.socket, "--listen", port, tcp))
        .awaitErr("listening on");
  }

  private Program example(Host host, String options, Class<?> main, Object... arguments)
      throws Exception {
    List<String> environment =
        List.of("env", "MPXYD_SOCKET=" + host.socket, "JDK_JAVA_OPTIONS=" + options);
    return closeLater(Program.smallJava(environment, main, arguments));
  }

  private EventLoopGroup loop(Host host) {
    EventLoopGroup loop = new ProxyEventLoopGroup(open(host), 1);
    closeLater((AutoCloseable) () -> loop.shutdownGracefully(0, 30, SECONDS).sync());
    return loop;
  }

  private ManagedChannel channelTo(int port) {
    ManagedChannel channel = GrpcEcho.channelTo(farHost, port, loop(near)).usePlaintext().build();
    closeLater((AutoCloseable) () -> channel.shutdownNow().awaitTermination(30, SECONDS));
    return channel;
  }

  private static String call(
      ManagedChannel channel, MethodDescriptor<String, String> method, CallOptions options) {
    return ClientCalls.blockingUnaryCall(channel, method, options, TEXT);
  }

  private static MethodDescriptor<String, String> method(String name, MethodType type) {
    return GrpcEcho.ECHO.toBuilder().setType(type).setFullMethodName("Test/" + name).build();
  }

  private static void repeat(String text, StreamObserver<String> to) {
    Stream.generate(() -> text).limit(99).forEach(to::onNext);
    endWith(text, to);
  }

  private static void endWith(String text, StreamObserver<String> to) {
    to.onNext(text);
    to.onCompleted();
  }

  private static StreamObserver<String> collect(Consumer<List<String>> whenAll) {
    List<String> all = new ArrayList<>();
    return new StreamObserver<>() {
      @Override
      public void onNext(String text) {
        all.add(text);
      }

      @Override
      public void onError(Throwable failure) {
        whenAll.accept(List.of(failure.toString()));
      }

      @Override
      public void onCompleted() {
        whenAll.accept(all);
      }
    };
  }
}
