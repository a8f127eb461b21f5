package io.mpxyd.daemon.engine.linux;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.Errno;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.time.Timers;
import java.io.IOException;

/** Accepts from a listening socket. Out of descriptors, it pauses instead of spinning. */
public final class Acceptor {
  private static final int PAUSE_MS = 100;

  /** Takes over an accepted socket, and closes it on failure. */
  @FunctionalInterface
  public interface Handler {
    void onAccepted(int fd, byte[] source) throws IOException;
  }

  private final Poller poller;
  private final ErrorLog errors;
  private final Timers.Timer resume;
  private final int fd;
  private final Handler handler;

  public Acceptor(Poller poller, Timers timers, ErrorLog errors, int fd, Handler handler)
      throws IOException {
    this.poller = poller;
    this.errors = errors;
    this.fd = fd;
    this.handler = handler;
    resume = timers.create(() -> poller.modify(fd, Poller.IN));
    poller.add(fd, Poller.IN, ready -> accept());
  }

  /** The socket itself stays open. */
  public void stop() {
    resume.cancel();
    poller.remove(fd);
  }

  private void accept() {
    byte[] source = new byte[SocketAddresses.MAX_BYTES];
    try {
      Descriptors.requireRoom(fd);
      int accepted = C.accept4(fd, source, new int[] {source.length}, UnixSockets.NONBLOCK_CLOEXEC);
      if (accepted >= 0 || !Errno.isTransient()) {
        handler.onAccepted(Errno.check(accepted, "accept"), source);
      }
    } catch (IOException failure) {
      errors.report(
          Counter.CLIENTS_REFUSED,
          "cannot take a connection",
          String.valueOf(failure.getMessage()));
      poller.modify(fd, 0);
      resume.startMs(PAUSE_MS);
    }
  }
}
