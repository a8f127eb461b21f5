package io.mpxyd.provider;

import io.mpxyd.channel.DaemonSocket;
import java.util.Map;

/** Connects to the daemon's socket, or says why that cannot be done. */
final class DaemonLocator {
  private DaemonLocator() {}

  static DaemonSocket connect(AdapterOptions options, Map<String, String> environment) {
    try {
      return DaemonSocket.connect(
          DaemonSocket.candidates(options.socket, environment),
          System.nanoTime() + Deadlines.nanos(options.timeout));
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      throw Checks.interrupted();
    } catch (DaemonSocket.Unavailable failure) {
      String text = String.valueOf(failure.getMessage());
      throw switch (failure.kind) {
        case BAD_SETTING -> Checks.invalid(text);
        case ABSENT, DEAD -> new ProxyException(ErrorCode.NO_DAEMON, text);
        case DENIED -> new ProxyException(ErrorCode.NOT_PERMITTED, text);
        case NO_RESOURCES -> new ProxyException(ErrorCode.NO_RESOURCES, text);
        case BUSY -> new ProxyException(ErrorCode.TIMED_OUT, text);
      };
    }
  }
}
