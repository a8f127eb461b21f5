package io.mpxyd.tools.doctor;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.NativeCalls;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Region;
import io.mpxyd.tools.monitor.DaemonProcess;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/** What this host gives to programs and to the daemon. */
record HostChecks(Findings findings) {
  private static final int PROBE_BYTES = 1 << 20;
  private static final Duration PATIENCE = Duration.ofSeconds(3);

  /** A client takes two, and a link one. */
  private static final long ENOUGH_DESCRIPTORS = 4096;

  /** The kernel's default, within which the daemon keeps itself. */
  private static final long ENOUGH_MAPPINGS = 65_530;

  /** False if nothing else can be checked. */
  boolean checkJava() {
    Optional<String> problem = NativeCalls.problem();
    problem.ifPresentOrElse(
        text -> findings.fail("java", text),
        () ->
            findings.ok(
                "java",
                "%s on Linux %s".formatted(Runtime.version(), System.getProperty("os.version"))));
    return problem.isEmpty();
  }

  /** Does both what a program does and what the daemon does. */
  void checkMemory() {
    try {
      SealedMemory.Created created = SealedMemory.create(PROBE_BYTES);
      try {
        SealedMemory.unmap(SealedMemory.adopt(created.descriptor(), PROBE_BYTES));
      } finally {
        C.close(created.descriptor());
        SealedMemory.retire(created.memory());
      }
      findings.ok("shared memory", "can be made, sealed and mapped");
    } catch (IOException failure) {
      findings.fail("shared memory", String.valueOf(failure.getMessage()));
    }
  }

  /**
   * The process is the daemon's, or else our own, whose limits a daemon started here would have.
   */
  void checkLimits(DaemonProcess process, boolean isDaemon) {
    Optional<Long> limit = process.descriptorLimit();
    if (limit.isEmpty()) {
      findings.skip(
          "limits", "the daemon's process cannot be seen from here: run this on the host, as root");
      return;
    }
    Optional<Long> used = isDaemon ? process.descriptors() : Optional.empty();
    String files =
        "%s may open %d files%s"
            .formatted(
                isDaemon ? "the daemon" : "a daemon started here",
                limit.get(),
                used.map(count -> " and has " + count + " open").orElse(""));
    String raise =
        isDaemon
            ? ": raise LimitNOFILE in its unit, or 'ulimit -n', and restart it"
            : ": raise 'ulimit -n' before starting it";
    long mappings = mappingLimit();
    if (used.isPresent() && limit.get() - used.get() < Math.max(16, limit.get() / 20)) {
      findings.fail("limits", files + raise);
    } else if (limit.get() < ENOUGH_DESCRIPTORS) {
      findings.note("limits", files + ", and a client takes two. For many clients" + raise);
    } else if (mappings < ENOUGH_MAPPINGS) {
      findings.note(
          "limits",
          "a process may have only %d mappings, and a region takes one: run 'sysctl vm.max_map_count=%d'"
              .formatted(mappings, ENOUGH_MAPPINGS));
    } else {
      findings.ok("limits", files);
    }
  }

  /** Sends a message to ourselves through the daemon, as a program would. */
  void checkLocalFabric(Path socket) {
    byte[] message = "mpxy doctor".getBytes(StandardCharsets.UTF_8);
    AdapterOptions options =
        AdapterOptions.defaults().socket(socket).name("mpxy doctor").timeout(PATIENCE);
    try (Adapter adapter = Adapter.open(options);
        Region region = adapter.allocate(message.length);
        Listener listener = adapter.listen(0);
        Endpoint sender =
            adapter.startConnect(
                Address.local(listener.address().port()), PATIENCE, EndpointOptions.defaults());
        Endpoint receiver = listener.accept(PATIENCE)) {
      receiver.postReceive(0, region, 0, message.length);
      sender.postSend(0, message);
      receiver.completions().take(Completion::requireSuccess, PATIENCE);
      if (region.buffer().equals(ByteBuffer.wrap(message))) {
        findings.ok("fabric local", "a message went through the daemon and its shared memory");
      } else {
        findings.fail(
            "fabric local", "a message arrived changed: restart the daemon, and report this fault");
      }
    } catch (ProxyException failure) {
      findings.fail("fabric local", String.valueOf(failure.getMessage()));
    }
  }

  private static long mappingLimit() {
    try {
      return Long.parseLong(Files.readAllLines(Path.of("/proc/sys/vm/max_map_count")).get(0));
    } catch (IOException hidden) {
      return ENOUGH_MAPPINGS;
    }
  }
}
