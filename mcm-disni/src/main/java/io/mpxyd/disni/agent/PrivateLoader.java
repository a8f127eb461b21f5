package io.mpxyd.disni.agent;

import java.net.URL;
import java.net.URLClassLoader;

/**
 * Loads the provider and its libraries, so that neither they nor the application meet the other's
 * versions. Renaming the packages instead would break jffi, whose native code names its classes.
 */
final class PrivateLoader extends URLClassLoader {
  static {
    registerAsParallelCapable();
  }

  private final ClassLoader application;

  PrivateLoader(URL folder, ClassLoader application) {
    super("mcm-disni", new URL[] {folder}, getPlatformClassLoader());
    this.application = application;
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    return name.startsWith("com.ibm.disni.") || name.startsWith("io.mpxyd.disni.agent.")
        ? application.loadClass(name)
        : super.findClass(name);
  }
}
