package io.mpxyd.daemon.engine;

import io.mpxyd.daemon.config.FabricSettings;
import io.mpxyd.daemon.config.Quotas;
import io.mpxyd.daemon.config.Settings;
import io.mpxyd.daemon.config.VerbsSettings;
import io.mpxyd.protocol.stat.Snapshot;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A daemon running on its own thread. */
public interface Daemon extends AutoCloseable {
  /**
   * Binds the sockets, replacing a dead daemon's, and returns once it is serving.
   *
   * @throws IOException with the cause and the remedy
   */
  static Daemon start(Settings settings) throws IOException {
    return EngineThread.start(settings);
  }

  /** The addresses on which it takes links, with the ports that were really bound. */
  List<InetSocketAddress> listening();

  /** Applies new aliases, keys and peers. The listen addresses and the time-out stay. */
  void reconfigure(FabricSettings fabric, VerbsSettings verbs);

  /** Applies new limits. Nothing that exists is taken away. */
  void setQuotas(Quotas quotas);

  /** A snapshot of everything. It does not complete while the engine is stuck, or once it stops. */
  CompletableFuture<Snapshot> snapshot();

  /** False once the engine has stopped or failed. */
  boolean isRunning();

  /** False if the socket's file has been removed or replaced. */
  boolean hasSocket();

  /** Takes new clients at a new socket. Those that are attached stay. */
  void moveSocket(Path path) throws IOException;

  /** Takes the administrator's commands there, and no longer at any earlier path. */
  void openAdminSocket(Path path) throws IOException;

  /** False if it has none, or that file has been removed or replaced. */
  boolean hasAdminSocket();

  /**
   * Disconnects peers and clients in order, removes the socket, and waits for the engine.
   *
   * @throws IllegalStateException if the engine is stuck
   */
  @Override
  void close();
}
