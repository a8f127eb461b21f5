package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.protocol.mcm.Cause;

/** Unwinds a lane's work when its device or its resources fail it. The text has the remedy. */
final class Breakage extends RuntimeException {
  private static final long serialVersionUID = 1;

  final Cause reason;
  final String text;

  Breakage(Cause reason, String text) {
    super(text, null, false, false);
    this.reason = reason;
    this.text = text;
  }
}
