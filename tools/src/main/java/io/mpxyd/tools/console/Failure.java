package io.mpxyd.tools.console;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;

/** Ends a command with exit status 1. The message is all that the user sees. */
public final class Failure extends RuntimeException {
  private static final long serialVersionUID = 1;

  public Failure(String message) {
    super(message);
  }

  /** What could not be done, followed by the system's reason. */
  public Failure(String what, IOException cause) {
    super(what + ": " + reason(cause), cause);
  }

  private static String reason(IOException cause) {
    if (cause instanceof NoSuchFileException) {
      return "no such file or folder; check the path";
    }
    if (cause instanceof AccessDeniedException) {
      return "permission denied; change the permissions, or run as another user";
    }
    String reason =
        cause instanceof FileSystemException failed ? failed.getReason() : cause.getMessage();
    return reason == null ? cause.toString() : reason;
  }
}
