package io.mpxyd.channel;

import java.util.Optional;

/** Whether this JVM can make system calls at all. */
public final class NativeCalls {
  private NativeCalls() {}

  /** Loads the bindings. Returns the cause and the remedy if they cannot be loaded. */
  public static Optional<String> problem() {
    if (!System.getProperty("os.name").equals("Linux")) {
      return Optional.of("mpxyd runs on Linux only");
    }
    try {
      Errno.describe(0);
      return Optional.empty();
    } catch (LinkageError | IllegalCallerException failure) {
      return Optional.of(
          "cannot load the native bindings, which are unpacked into a folder that must be writable"
              + " and not noexec: mount one, and name it with -Djffi.extract.dir=FOLDER. Under"
              + " --illegal-native-access=deny, add --enable-native-access=ALL-UNNAMED ("
              + String.valueOf(failure).lines().findFirst().orElse("")
              + ")");
    }
  }
}
