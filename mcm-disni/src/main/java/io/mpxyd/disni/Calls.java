package io.mpxyd.disni;

import io.mpxyd.provider.ProxyException;
import java.io.IOException;
import java.io.InterruptedIOException;

/** Gives the library's failures the form that DiSNI's callers expect. */
final class Calls {
  /** One of DiSNI's calls, as the library carries it out. */
  interface Body<T> {
    T run() throws IOException;
  }

  /** Likewise, with no result. */
  interface Action {
    void run() throws IOException;
  }

  private Calls() {}

  static <T> T get(String call, Body<T> body) throws IOException {
    try {
      return body.run();
    } catch (ProxyException cause) {
      throw failed(call, cause);
    }
  }

  /** Returns 0, which is success in verbs. */
  static int run(String call, Action action) throws IOException {
    try {
      action.run();
      return 0;
    } catch (ProxyException cause) {
      throw failed(call, cause);
    }
  }

  static IOException failed(String call, ProxyException cause) {
    return new IOException(call + ": " + cause.getMessage(), cause);
  }

  static IOException unsupported(String call, String what) {
    return new IOException(call + ": mpxyd's DiSNI provider does not support " + what);
  }

  static void requireOpen(String call, String thing, boolean open) throws IOException {
    if (!open) {
      throw new IOException(call + ": the " + thing + " has been destroyed");
    }
  }

  static IOException interrupted(String call) {
    Thread.currentThread().interrupt();
    return new InterruptedIOException(call + ": the thread was interrupted");
  }
}
