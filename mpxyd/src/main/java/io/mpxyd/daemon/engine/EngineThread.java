package io.mpxyd.daemon.engine;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.NativeCalls;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.daemon.client.ClientSocket;
import io.mpxyd.daemon.config.FabricSettings;
import io.mpxyd.daemon.config.HostSettings;
import io.mpxyd.daemon.config.Quotas;
import io.mpxyd.daemon.config.Settings;
import io.mpxyd.daemon.config.VerbsSettings;
import io.mpxyd.daemon.engine.linux.Acceptor;
import io.mpxyd.daemon.engine.linux.Affinity;
import io.mpxyd.daemon.engine.linux.Descriptors;
import io.mpxyd.daemon.engine.linux.Poller;
import io.mpxyd.daemon.engine.linux.ProcessLimits;
import io.mpxyd.daemon.engine.linux.SocketFile;
import io.mpxyd.daemon.engine.linux.TcpSockets;
import io.mpxyd.daemon.engine.linux.UnixClientSocket;
import io.mpxyd.daemon.engine.linux.Workers;
import io.mpxyd.daemon.fabric.tcp.LinkSizes;
import io.mpxyd.protocol.stat.Snapshot;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Joins an engine to real sockets, on a thread of its own. */
final class EngineThread implements Daemon {
  private static final Logger LOG = LoggerFactory.getLogger(EngineThread.class);
  private static final int STOP_SECONDS = 20;

  /** About as many as it opens after its socket, before any client comes. */
  private static final int OWN_DESCRIPTORS = 8;

  private final HostSettings host;
  private final List<TcpSockets.Bound> listeners;
  private final Poller poller = new Poller();
  private final Workers workers = new Workers(poller);
  private final List<Acceptor> acceptors = new ArrayList<>();
  private final DeviceOpener device;
  private final Engine engine;
  private final UnixTransfer transfer = new UnixTransfer();
  private final Thread thread = new Thread(this::run, "mpxyd-engine");
  private volatile SocketFile socket;
  private Acceptor clients;
  private volatile @Nullable SocketFile adminSocket;
  private Runnable closeAdminSocket = () -> {};

  /** Let go of when the engine fails, so that there is heap for saying why. */
  private volatile byte @Nullable [] reserve = new byte[256 << 10];

  private boolean accepting = true;

  private EngineThread(Settings settings, SocketFile socket, List<TcpSockets.Bound> listeners)
      throws IOException {
    this.host = settings.host();
    this.socket = socket;
    this.listeners = listeners;
    FabricSettings wanted = settings.fabric();
    FabricSettings bound = wanted.runningAt(listening(), wanted.timeoutMs());
    TcpSockets tcp = new TcpSockets(poller);
    engine = new Engine(settings.proxy(), bound, LinkSizes.DEFAULT, new SecureRandom(), tcp);
    poller.guardWith(engine::onFault);
    engine.setQuotas(settings.quotas());
    engine.setCapacity(ProcessLimits.capacity());
    try {
      device = DeviceOpener.start(settings, poller, engine);
    } catch (IOException failure) {
      poller.close();
      throw failure;
    }
    clients = acceptClients(socket);
    for (TcpSockets.Bound listener : listeners) {
      acceptors.add(
          accept(
              listener.fd(),
              (fd, source) ->
                  engine.fabrics().tcp().onAccepted(tcp.adopt(fd), TcpSockets.source(source))));
    }
  }

  static Daemon start(Settings settings) throws IOException {
    Optional<String> problem = NativeCalls.problem();
    if (problem.isPresent()) {
      throw new IOException(problem.get());
    }
    if (!settings.fabric().listen().isEmpty()) {
      CipherWarmUp.start();
    }
    SocketFile socket = SocketFile.open(settings.host().socket(), settings.host());
    List<TcpSockets.Bound> listeners = new ArrayList<>();
    try {
      if (!Descriptors.suitsClient(socket.fd() + OWN_DESCRIPTORS)) {
        throw new IOException("no client could attach, as " + Descriptors.RUN_OUT);
      }
      for (InetSocketAddress address : settings.fabric().listen()) {
        listeners.add(TcpSockets.listen(address));
      }
      EngineThread daemon = new EngineThread(settings, socket, listeners);
      daemon.thread.setDaemon(true);
      daemon.thread.start();
      return daemon;
    } catch (IOException | RuntimeException | Error failure) {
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
          engine.fabrics().tcp().reconfigure(fabric);
          device.reconfigure(verbs);
        });
  }

  @Override
  public void setQuotas(Quotas quotas) {
    onEngine(() -> engine.setQuotas(quotas));
  }

  @Override
  public CompletableFuture<Snapshot> snapshot() {
    CompletableFuture<Snapshot> taken = new CompletableFuture<>();
    onEngine(() -> engine.snapshots().request(taken::complete));
    return taken;
  }

  @Override
  public boolean isRunning() {
    return reserve != null && thread.isAlive();
  }

  @Override
  public boolean hasSocket() {
    return socket.isInPlace();
  }

  @Override
  public void moveSocket(Path path) throws IOException {
    SocketFile lost = socket;
    SocketFile next = SocketFile.open(path, host);
    socket = next;
    onEngine(
        () -> {
          if (accepting) {
            clients.stop();
            try {
              clients = acceptClients(next);
            } catch (IOException failure) {
              // The next check finds the socket missing, and tries again.
              next.unlink();
            }
          }
          lost.close();
        });
  }

  @Override
  public void openAdminSocket(Path path) throws IOException {
    SocketFile next = SocketFile.openForAdmin(path);
    adminSocket = next;
    try {
      poller.execute(() -> acceptAdmins(next));
    } catch (RejectedExecutionException stopped) {
      next.close();
    }
  }

  @Override
  public boolean hasAdminSocket() {
    SocketFile current = adminSocket;
    return current != null && current.isInPlace();
  }

  private void acceptAdmins(SocketFile at) {
    if (!accepting) {
      at.close();
      return;
    }
    try {
      Acceptor admins =
          accept(
              at.fd(),
              (fd, source) ->
                  engine
                      .clients()
                      .admit(new UnixClientSocket(poller, workers, transfer, fd, true)));
      closeAdminSocket.run();
      closeAdminSocket =
          () -> {
            admins.stop();
            at.close();
          };
      engine.clients().setAdminSocket(at.path().toString());
    } catch (IOException failure) {
      at.close(); // The next check finds it missing, and tries again.
    }
  }

  @Override
  public void close() {
    onEngine(
        () -> {
          if (stopAccepting()) {
            engine.beginStop();
          }
        });
    boolean interrupted = false;
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(STOP_SECONDS);
    while (thread.isAlive() && deadline - System.nanoTime() > 0) {
      try {
        TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
      } catch (InterruptedException later) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    if (thread.isAlive()) {
      var stuck = new IllegalStateException("the engine has not stopped in " + STOP_SECONDS + " s");
      stuck.setStackTrace(thread.getStackTrace());
      LOG.error("the engine is stuck", stuck);
      throw stuck;
    }
  }

  private void onClient(int fd, ClientSocket client) {
    if (Descriptors.suitsClient(fd)) {
      engine.clients().admit(client);
    } else {
      engine.clients().turnAway(client, Descriptors.RUN_OUT);
    }
  }

  private Acceptor acceptClients(SocketFile at) throws IOException {
    return accept(
        at.fd(),
        (fd, source) -> onClient(fd, new UnixClientSocket(poller, workers, transfer, fd, false)));
  }

  private Acceptor accept(int fd, Acceptor.Handler handler) throws IOException {
    return new Acceptor(poller, engine.timers(), engine.errors(), fd, handler);
  }

  private void onEngine(Runnable task) {
    try {
      poller.execute(task);
    } catch (RejectedExecutionException stopped) {
      LOG.debug("the engine has already stopped");
    }
  }

  private void run() {
    try (workers;
        poller;
        MoverThreads movers = new MoverThreads(engine.movers(), () -> onEngine(() -> {}))) {
      try {
        movers.start(host.moverCount());
        host.cpu().ifPresent(EngineThread::bindTo);
        Turns turns = new Turns(engine, poller, host.polls());
        while (!engine.hasStopped()) {
          turns.takeOne();
        }
      } catch (RuntimeException | Error fault) {
        reserve = null;
        LOG.error("the engine has failed", fault);
      } finally {
        stopAccepting();
        engine.close();
        device.close();
      }
    }
  }

  private boolean stopAccepting() {
    if (!accepting) {
      return false;
    }
    accepting = false;
    clients.stop();
    closeAdminSocket.run();
    acceptors.forEach(Acceptor::stop);
    listeners.forEach(listener -> C.close(listener.fd()));
    socket.close();
    return true;
  }

  private static void bindTo(int cpu) {
    try {
      Affinity.bindTo(cpu);
      LOG.debug("the engine is bound to core {}", cpu);
    } catch (IOException failure) {
      LOG.warn(
          "the engine stays unbound, as it may not use core {} (mcm_affinity_base_mic): {}",
          cpu,
          failure.getMessage());
    }
  }
}
