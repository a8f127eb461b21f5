package io.mpxyd.daemon.device;

import java.io.IOException;

/**
 * A device's refusal. The message says what was asked for, and names any limit of the system or the
 * device that stood in the way. The caller adds the keys that set those sizes.
 */
public final class DeviceException extends IOException {
  private static final long serialVersionUID = 1;

  private final boolean shortage;

  public DeviceException(String message) {
    this(message, false);
  }

  public DeviceException(String message, boolean shortage) {
    super(message);
    this.shortage = shortage;
  }

  /** The message, and that remedy if asking for less could help. */
  public String withRemedyForShortage(String remedy) {
    return getMessage() + (shortage ? "; or " + remedy : "");
  }
}
