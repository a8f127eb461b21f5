package io.mpxyd.daemon.config;

import java.io.IOException;
import java.util.List;

/** A configuration that cannot be used. The message has one line for each fault. */
public final class ConfigurationException extends IOException {
  private static final long serialVersionUID = 1;

  ConfigurationException(List<String> faults) {
    super(String.join("\n", faults));
  }
}
