package io.mpxyd.daemon.cli;

import io.mpxyd.daemon.config.AdminPlace;
import io.mpxyd.daemon.config.Configuration;
import io.mpxyd.daemon.config.FileFaults;
import io.mpxyd.daemon.config.SocketFolders;
import io.mpxyd.daemon.engine.Daemon;
import java.io.IOException;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The lock and the sockets, by which commands and clients find the daemon. A logout or a cleaner of
 * /tmp removes them from under it, so it makes them again.
 */
final class Presence implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Presence.class);

  private final SocketFolders folders;
  private final AdminPlace adminPlace;
  private boolean lacksAdminSocket;
  private LockFile lock;
  private Path socket;

  /** Takes the lock. */
  Presence(SocketFolders folders, Configuration configuration) throws IOException {
    this.folders = folders;
    adminPlace = configuration.adminPlace();
    socket = configuration.settings().host().socket();
    folders.prepare(socket);
    for (Path place : folders.places(configuration.lockFile())) {
      if (!place.equals(configuration.lockFile())) {
        LockFile.refuseIfHeld(place);
      }
    }
    lock = LockFile.acquire(configuration.lockFile());
  }

  Path socket() {
    return socket;
  }

  /** At the start, a path that the file names must work. */
  void openAdminSocket(Daemon daemon) throws IOException {
    if (adminPlace.named().isPresent()) {
      makeAdminSocket(daemon);
    }
    keepAdminSocket(daemon);
  }

  /** Clients can be served without it, so its lack is only logged. */
  void keepAdminSocket(Daemon daemon) {
    try {
      if (adminPlace.wanted() && !daemon.hasAdminSocket()) {
        makeAdminSocket(daemon);
      }
      lacksAdminSocket = false;
    } catch (IOException fault) {
      if (!lacksAdminSocket) {
        LOG.warn("mpxy evict and mpxy drain cannot reach this daemon: {}", fault.getMessage());
      }
      lacksAdminSocket = true;
    }
  }

  private void makeAdminSocket(Daemon daemon) throws IOException {
    Path path = adminPlace.prepare(socket, System.getenv());
    daemon.openAdminSocket(path);
    LOG.info("the admin socket is {}", path);
  }

  /** Returns whether anything was missing. */
  boolean restore(Daemon daemon) throws IOException {
    boolean lockMissing = !lock.isInPlace();
    if (lockMissing) {
      LockFile lost = lock;
      lock = LockFile.acquire(folders.reclaim(lost.path()));
      lost.release();
      LOG.warn("the lock file {} was removed, and is now {}", lost.path(), lock.path());
    }
    if (daemon.hasSocket()) {
      return lockMissing;
    }
    Path next = folders.reclaim(socket);
    daemon.moveSocket(next);
    LOG.warn("the socket {} was removed, and is now {}", socket, next);
    socket = next;
    return true;
  }

  /** The lock itself lasts until this process has ended, which {@code mpxyd -k} waits for. */
  @Override
  public void close() {
    try {
      lock.remove();
    } catch (IOException fault) {
      Terminal.tell(
          "cannot remove %s: %s. It does no harm".formatted(lock.path(), FileFaults.reason(fault)));
    }
  }
}
