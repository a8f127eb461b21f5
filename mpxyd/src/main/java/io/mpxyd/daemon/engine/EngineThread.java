package io.mpxyd.daemon.engine;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.NativeCalls;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.daemon.client.Client;
import io.mpxyd.daemon.client.ClientSocket;
import io.mpxyd.daemon.client.Services;
import io.mpxyd.daemon.config.FabricSettings;
import io.mpxyd.daemon.config.HostSettings;
import io.mpxyd.daemon.config.Quotas;
import io.mpxyd.daemon.config.Settings;
import io.mpxyd.daemon.config.VerbsSettings;
import io.mpxyd.daemon.engine.ibverbs.IbDevice;
import io.mpxyd.daemon.engine.linux.Acceptor;
import io.mpxyd.daemon.engine.linux.Descriptors;
import io.mpxyd.daemon.engine.linux.Poller;
import io.mpxyd.daemon.engine.linux.SocketFile;
import io.mpxyd.daemon.engine.linux.TcpSockets;
import io.mpxyd.daemon.engine.linux.UnixClientSocket;
import io.mpxyd.daemon.engine.linux.Workers;
import io.mpxyd.daemon.fabric.tcp.LinkSizes;
import io.mpxyd.daemon.fabric.verbs.device.DeviceException;
import io.mpxyd.protocol.stat.Snapshot;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Joins an engine to real sockets, on a thread of its own. */
final class EngineThread implements Daemon {
  private static final Logger LOG = LoggerFactory.getLogger(EngineThread.class);

  private final HostSettings host;
  private final SocketFile socket;
  private final List<TcpSockets.Bound> listeners;
  private final Poller poller = new Poller();
  private final Workers workers = new Workers(poller);
  private final List<Acceptor> acceptors = new ArrayList<>();
  private final Optional<IbDevice> device;
  private final Engine engine;
  private final CompletableFuture<Void> termination = new CompletableFuture<>();
  private boolean accepting = true;

  private EngineThread(Settings settings, SocketFile socket, List<TcpSockets.Bound> listeners)
      throws IOException {
    this.host = settings.host();
    this.socket = socket;
    this.listeners = listeners;
    FabricSettings wanted = settings.fabric();
    FabricSettings bound =
        new FabricSettings(
            listening(), wanted.aliases(), wanted.keys(), wanted.peers(), wanted.timeoutMs());
    try {
      device = DeviceOpener.open(settings, poller);
    } catch (IOException failure) {
      poller.close();
      throw failure;
    }
    TcpSockets tcp = new TcpSockets(poller);
    engine = new Engine(settings.proxy(), bound, LinkSizes.DEFAULT, new SecureRandom(), tcp);
    engine.setQuotas(settings.quotas());
    if (device.isPresent()) {
      try {
        engine.useVerbs(device.get(), settings.verbs());
      } catch (DeviceException refusal) {
        device.get().close();
        poller.close();
        throw new IOException("verbs_device: " + refusal.getMessage(), refusal);
      }
    }
    UnixTransfer transfer = new UnixTransfer();
    accept(
        socket.fd(),
        (fd, source) -> onClient(fd, new UnixClientSocket(poller, workers, transfer, fd)));
    for (TcpSockets.Bound listener : listeners) {
      accept(
          listener.fd(),
          (fd, source) ->
              engine.services().fabric().onAccepted(tcp.adopt(fd), TcpSockets.source(source)));
    }
  }

  static Daemon start(Settings settings) throws IOException {
    Optional<String> problem = NativeCalls.problem();
    if (problem.isPresent()) {
      throw new IOException(problem.get());
    }
    SocketFile socket = SocketFile.open(settings.host());
    List<TcpSockets.Bound> listeners = new ArrayList<>();
    try {
      for (InetSocketAddress address : settings.fabric().listen()) {
        listeners.add(TcpSockets.listen(address));
      }
      EngineThread daemon = new EngineThread(settings, socket, listeners);
      Thread thread = new Thread(daemon::run, "mpxyd-engine");
      thread.setDaemon(true);
      thread.start();
      return daemon;
    } catch (IOException | RuntimeException failure) {
      listeners.forEach(listener -> C.close(listener.fd()));
      socket.close();
      throw failure;
    }
  }

  @Override
  public List<InetSocketAddress> listening() {
    return listeners.stream().map(TcpSockets.Bound::address).toList();
  }

  @Override
  public void reconfigure(FabricSettings fabric, VerbsSettings verbs) {
    onEngine(
        () -> {
          engine.services().fabric().reconfigure(fabric);
          engine.services().fabrics().verbs().ifPresent(running -> running.reconfigure(verbs));
        });
  }

  @Override
  public void setQuotas(Quotas quotas) {
    onEngine(() -> engine.setQuotas(quotas));
  }

  @Override
  public CompletableFuture<Snapshot> snapshot() {
    CompletableFuture<Snapshot> taken = new CompletableFuture<>();
    onEngine(() -> engine.services().snapshots().request(taken::complete));
    return taken;
  }

  @Override
  public CompletableFuture<Void> termination() {
    return termination.copy();
  }

  @Override
  public void close() {
    onEngine(
        () -> {
          if (stopAccepting()) {
            engine.beginStop();
          }
        });
    termination.exceptionally(alreadyReported -> null).join();
  }

  private void onClient(int fd, ClientSocket client) {
    if (Descriptors.suitsClient(fd)) {
      engine.onClient(client);
    } else {
      Client.turnAway(engine.services(), client, Descriptors.RUN_OUT);
    }
  }

  private void accept(int fd, Acceptor.Handler handler) throws IOException {
    Services services = engine.services();
    acceptors.add(new Acceptor(poller, services.timers(), services.errors(), fd, handler));
  }

  private void onEngine(Runnable task) {
    try {
      poller.execute(task);
    } catch (RejectedExecutionException stopped) {
      LOG.debug("the engine has already stopped");
    }
  }

  private void run() {
    try {
      serve();
      termination.complete(null);
    } catch (RuntimeException | Error fault) {
      LOG.error("the engine has failed", fault);
      termination.completeExceptionally(fault);
    }
  }

  private void serve() {
    try (workers;
        poller) {
      try {
        host.cpu().ifPresent(EngineThread::bindTo);
        Turns turns = new Turns(engine, poller, host.polls());
        while (!engine.hasStopped()) {
          turns.takeOne();
        }
      } finally {
        stopAccepting();
        engine.close();
        device.ifPresent(IbDevice::close);
      }
    }
  }

  private boolean stopAccepting() {
    if (!accepting) {
      return false;
    }
    accepting = false;
    acceptors.forEach(Acceptor::stop);
    listeners.forEach(listener -> C.close(listener.fd()));
    socket.close();
    return true;
  }

  private static void bindTo(int cpu) {
    long[] mask = new long[cpu / Long.SIZE + 1];
    mask[cpu / Long.SIZE] = 1L << cpu;
    if (C.sched_setaffinity(0, (long) mask.length * Long.BYTES, mask) == 0) {
      LOG.debug("the engine is bound to core {}", cpu);
    } else {
      LOG.warn(
          "the engine stays unbound: core {} is not one that it may use. Check mcm_affinity_base_mic",
          cpu);
    }
  }
}
