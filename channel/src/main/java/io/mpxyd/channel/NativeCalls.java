package io.mpxyd.channel;

import com.kenai.jffi.Version;
import com.kenai.jffi.internal.StubLoader;
import io.mpxyd.protocol.Text;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URL;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.FutureTask;

/** Whether this JVM can make system calls at all, and if it cannot, why. */
public final class NativeCalls {
  private static final String JFFI = "com.github.jnr:jffi";

  private static boolean loadTried;

  private NativeCalls() {}

  /** Loads the bindings. Returns the cause and the remedy if they cannot be loaded. */
  public static Optional<String> problem() {
    String system = System.getProperty("os.name");
    String processor = System.getProperty("os.arch");
    if (!system.equals("Linux") || !List.of("amd64", "aarch64").contains(processor)) {
      return Optional.of(
          "mpxyd needs a 64-bit Java on Linux, for x86-64 or AArch64, but this one is for %s on %s"
              .formatted(system, processor));
    }
    // jffi's jar has no module name, so a build tool may leave it on the class path.
    NativeCalls.class.getModule().addReads(ClassLoader.getSystemClassLoader().getUnnamedModule());
    loadUninterrupted();
    try {
      Errno.describe(0);
      return Optional.empty();
    } catch (LinkageError | RuntimeException failure) {
      return Optional.of(Text.printable("cannot load the native bindings: " + explain(failure)));
    }
  }

  /**
   * jffi unpacks itself through a channel that an interrupt closes, and never tries again. So the
   * first load has a thread that nobody knows.
   */
  private static synchronized void loadUninterrupted() {
    if (loadTried) {
      return;
    }
    loadTried = true;
    boolean interrupted = Thread.interrupted();
    FutureTask<String> load = new FutureTask<>(() -> Errno.describe(0));
    Thread loader = new Thread(load, "mpxyd-loader");
    try {
      loader.start();
    } catch (OutOfMemoryError noThread) {
      load.run();
    }
    while (loader.isAlive()) {
      try {
        loader.join();
      } catch (InterruptedException interrupt) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** jffi blames the temporary folder for everything, so each cause is looked for afresh. */
  private static String explain(Throwable failure) {
    if (!hasJffi()) {
      return missing("classes of " + JFFI + " are");
    }
    // In parts, so that relocation does not rewrite it.
    if (!Version.class.getPackageName().equals(String.join(".", "com", "kenai", "jffi"))) {
      return "jffi has been relocated to %s, but its native code names its classes: exclude that package from relocation"
          .formatted(Version.class.getPackageName());
    }
    if (!StubLoader.isLoaded()) {
      return explainStub(StubLoader.getFailureCause());
    }
    String cause = lastWords(failure);
    return cause.contains("ClassNotFoundException") ? missing("a class (" + cause + ") is") : cause;
  }

  private static String explainStub(Throwable failure) {
    if (traceOf(failure).contains(IllegalCallerException.class.getName())) {
      Module jffi = StubLoader.class.getModule();
      return "this JVM denies native access: add --enable-native-access="
          + (jffi.isNamed() ? jffi.getName() : "ALL-UNNAMED");
    }
    String name = "jni/%s/libjffi-%d.%d.so";
    URL library =
        StubLoader.class
            .getClassLoader()
            .getResource(
                name.formatted(
                    StubLoader.getPlatformName(),
                    StubLoader.VERSION_MAJOR,
                    StubLoader.VERSION_MINOR));
    return library == null
        ? missing("the jar of " + JFFI + " with the classifier 'native' is")
        : Unpacking.problem(library).orElseGet(() -> lastWords(failure));
  }

  /** jffi finds these by reflection. Naming them keeps them in a minimised jar. */
  private static boolean hasJffi() {
    try {
      var unused = List.of(StubLoader.class, Version.class);
      return true;
    } catch (NoClassDefFoundError absent) {
      return false;
    }
  }

  private static String missing(String what) {
    return what + " missing: put all of the library's dependencies on the class or module path";
  }

  /** The innermost cause. jffi hands on whole stack traces as messages. */
  private static String lastWords(Throwable failure) {
    return traceOf(failure)
        .lines()
        .filter(line -> !line.isBlank() && !line.startsWith("\t"))
        .reduce("", (earlier, later) -> later)
        .replaceFirst("^Caused by: ", "");
  }

  private static String traceOf(Throwable failure) {
    StringWriter trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    return trace.toString();
  }
}
