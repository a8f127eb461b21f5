package io.mpxyd.disni.agent;

import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.net.URI;
import java.net.URL;
import java.security.ProtectionDomain;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs before the application, and makes its DiSNI use mpxyd. */
public final class Agent {
  private static final String DISNI = "com/ibm/disni/verbs/RdmaProvider.class";
  private static final String AFFINITY = "com/ibm/disni/util/NativeAffinity";

  private static volatile @Nullable Services services;

  private Agent() {}

  public static void premain(@Nullable String arguments, Instrumentation jvm)
      throws IOException, ReflectiveOperationException {
    ClassLoader application = ClassLoader.getSystemClassLoader();
    if (application.getResource(DISNI) == null) {
      System.err.println(
          "mcm-disni: this agent does nothing, as DiSNI 2.1 is not on the JVM's class path");
      return;
    }
    URL jar = Agent.class.getProtectionDomain().getCodeSource().getLocation();
    URL folder = URI.create("jar:" + jar + "!/private/").toURL();
    try (InputStream ours = URI.create(folder + AFFINITY + ".class").toURL().openStream()) {
      jvm.addTransformer(new Replacer(ours.readAllBytes()));
    }
    // DiSNI and its users take the addresses of buffers through sun.nio.ch.DirectBuffer.
    jvm.redefineModule(
        Object.class.getModule(),
        Set.of(),
        Map.of("sun.nio.ch", Set.of(application.getUnnamedModule())),
        Map.of(),
        Set.of(),
        Map.of());
    Services loaded =
        new PrivateLoader(folder, application)
            .loadClass("io.mpxyd.disni.AgentServices")
            .asSubclass(Services.class)
            .getConstructor()
            .newInstance();
    loaded.install();
    services = loaded;
  }

  public static Services services() {
    return Objects.requireNonNull(services);
  }

  private static final class Replacer implements ClassFileTransformer {
    private final byte[] replacement;

    Replacer(byte[] replacement) {
      this.replacement = replacement;
    }

    @Override
    public byte @Nullable [] transform(
        ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
      return AFFINITY.equals(name) ? replacement : null;
    }
  }
}
