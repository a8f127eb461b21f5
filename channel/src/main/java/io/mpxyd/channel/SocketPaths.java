package io.mpxyd.channel;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Where a daemon's socket is when nobody has named it. */
public final class SocketPaths {
  public static final int DEFAULT_PORT_ID = 68;
  public static final Path SYSTEM_FOLDER = Path.of("/run/mpxyd");

  private SocketPaths() {}

  public static String fileName(int portId) {
    return "mpxyd-" + portId + ".sock";
  }

  /** The folders of a daemon that cannot write {@link #SYSTEM_FOLDER}, best first. */
  public static List<Path> userFolders(Map<String, String> environment) {
    Path temporary = Path.of("/tmp/mpxyd-" + ownUid());
    String runtime = environment.getOrDefault("XDG_RUNTIME_DIR", "");
    return runtime.isEmpty() ? List.of(temporary) : List.of(Path.of(runtime, "mpxyd"), temporary);
  }

  /** Whether this is a real folder of our own user: anyone can make one first in /tmp. */
  public static boolean isOwnFolder(Path folder) {
    try {
      Map<String, Object> facts =
          Files.readAttributes(folder, "unix:uid,isDirectory", LinkOption.NOFOLLOW_LINKS);
      return Objects.equals(facts.get("uid"), ownUid())
          && Objects.equals(facts.get("isDirectory"), true);
    } catch (IOException absent) {
      return false;
    }
  }

  /** Needs no passwd entry, which a container's user often lacks. */
  public static int ownUid() {
    try {
      return (Integer) Files.getAttribute(Path.of("/proc/self"), "unix:uid");
    } catch (IOException noProc) {
      throw new UncheckedIOException("cannot read /proc/self: mount /proc", noProc);
    }
  }
}
