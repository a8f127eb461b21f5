package io.mpxyd.test.service;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;

/** One daemon's folder, and the commands that an administrator runs on it. */
final class Host implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofSeconds(30);

  final Path folder;
  final Path conf;
  final Path socket;
  final Path lock;
  final Path log;

  private final Path installation;
  private final List<Process> started = new ArrayList<>();

  record Outcome(int status, String out, String err) {}

  Host(Path installation, Path folder) throws IOException {
    this.installation = installation;
    this.folder = Files.createDirectories(folder);
    conf = folder.resolve("mpxyd.conf");
    socket = Files.createDirectory(folder.resolve("run")).resolve("mpxyd-68.sock");
    lock = Path.of(socket + ".pid");
    log = folder.resolve("mpxyd.log");
    configure("");
  }

  static ConditionFactory soon() {
    return await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(10));
  }

  void configure(String more) throws IOException {
    Files.writeString(conf, "socket_path run/mpxyd-68.sock\nlog_file mpxyd.log\n" + more);
  }

  /** The command line of mpxyd. The file's name is relative, which detaching must survive. */
  List<String> command(String... flags) {
    Stream<String> fixed = Stream.of(installation + "/bin/mpxyd", "-O", "mpxyd.conf");
    return Stream.concat(fixed, Stream.of(flags)).toList();
  }

  Outcome mpxyd(String... flags) throws Exception {
    return run(command(flags), Map.of());
  }

  Outcome init(String verb) throws Exception {
    return run(List.of(installation + "/init/mpxyd", verb), Map.of("MPXYD_CONF", conf.toString()));
  }

  Outcome run(List<String> command, Map<String, String> environment) throws Exception {
    Process process = start(command, environment);
    assertThat(process.waitFor(PATIENCE.toSeconds(), SECONDS)).as("%s ended", command).isTrue();
    return new Outcome(
        process.exitValue(), read(output(process, "out")), read(output(process, "err")));
  }

  Process start(List<String> command, Map<String, String> environment) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectOutput(folder.resolve(started.size() + ".out").toFile())
            .redirectError(folder.resolve(started.size() + ".err").toFile());
    builder.environment().remove("NOTIFY_SOCKET");
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder.environment().put("MPXYD_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
    builder.environment().putAll(environment);
    Process process = builder.start();
    started.add(process);
    return process;
  }

  Path output(Process process, String stream) {
    return folder.resolve(started.indexOf(process) + "." + stream);
  }

  /** Starts the daemon in the foreground, and waits until it serves. */
  Process serve() throws IOException {
    Files.deleteIfExists(log);
    Process daemon = start(command("-P"), Map.of());
    soon().until(() -> read(log).contains("ready") || !daemon.isAlive());
    assertThat(daemon.isAlive()).as(read(output(daemon, "err"))).isTrue();
    return daemon;
  }

  Adapter attach() {
    return Adapter.open(AdapterOptions.defaults().socket(socket));
  }

  long pid() throws IOException {
    return Long.parseLong(read(lock).strip());
  }

  void signal(String name) throws Exception {
    assertThat(run(List.of("sh", "-c", "kill -" + name + " " + pid()), Map.of()).status()).isZero();
  }

  /** Sends SIGHUP, and returns what the daemon logs up to the end of the reload. */
  String reload() throws Exception {
    int before = read(log).length();
    signal("HUP");
    return soon()
        .until(
            () -> read(log).substring(before),
            news -> news.contains("reloaded") || news.contains("reload failed"));
  }

  static String read(Path file) throws IOException {
    return Files.exists(file) ? Files.readString(file) : "";
  }

  @Override
  public void close() throws IOException {
    for (Process process : started) {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly().onExit().join();
    }
    // A detached daemon is no child of ours; its command line shows that this test started it.
    if (read(lock).matches("\\d+\\s*")) {
      ProcessHandle.of(pid())
          .filter(daemon -> daemon.info().commandLine().orElse("").contains(conf.toString()))
          .ifPresent(ProcessHandle::destroyForcibly);
    }
  }
}
