package io.mpxyd.daemon.config;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;

/** Words for the JDK's file exceptions, most of which give only the path as their message. */
public final class FileFaults {
  private FileFaults() {}

  public static String reason(IOException fault) {
    if (fault instanceof NoSuchFileException) {
      return "no such file or folder";
    }
    if (fault instanceof AccessDeniedException) {
      return "permission denied";
    }
    if (fault instanceof FileAlreadyExistsException) {
      return "it exists";
    }
    String reason =
        fault instanceof FileSystemException named ? named.getReason() : fault.getMessage();
    return Objects.requireNonNullElse(reason, fault.toString());
  }

  /**
   * The reason, and the remedy that follows from it, if one does. The JDK gives no errno, so a
   * reason in another language stands alone.
   */
  public static String explain(IOException fault, String ifMissing, String ifForbidden) {
    String reason = reason(fault);
    return switch (reason) {
      case "no such file or folder", "Not a directory" -> reason + ". " + ifMissing;
      case "permission denied", "Operation not permitted", "Read-only file system" ->
          reason + ". " + ifForbidden;
      case "Is a directory" -> reason + ". Name a file";
      case "No space left on device", "Disk quota exceeded" -> reason + ". Free some space there";
      case "File too large" -> reason + ". Raise ulimit -f";
      case "Too many open files" -> reason + ". Raise ulimit -n";
      default -> reason;
    };
  }
}
