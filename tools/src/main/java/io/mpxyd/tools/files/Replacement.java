package io.mpxyd.tools.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.mpxyd.channel.Errno;
import io.mpxyd.channel.Mounts;
import io.mpxyd.channel.NativeCalls;
import io.mpxyd.channel.NativePaths;
import io.mpxyd.tools.console.Failure;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.Optional;
import jnr.ffi.LibraryLoader;
import jnr.ffi.annotations.In;
import jnr.ffi.annotations.Out;

/**
 * A new file that can be given another's owner and rights. That is done by its descriptor: in a
 * folder of another user's, its name could meanwhile lead anywhere.
 */
public final class Replacement implements AutoCloseable {
  private static final int WRONLY_CREAT_EXCL_CLOEXEC = 01 | 0100 | 0200 | 02000000;
  private static final int ENOENT = 2;
  private static final int ENOTDIR = 20;
  private static final int MAX_ATTRIBUTE_BYTES = 64 << 10;
  private static final String ACL = "system.posix_acl_access";

  /** What the JDK lacks. */
  public interface Calls {
    Calls C = LibraryLoader.create(Calls.class).load("c");

    int open(@In byte[] path, int flags, int mode);

    int close(int fd);

    int rmdir(@In byte[] path);

    long listxattr(@In byte[] path, @Out byte[] names, long bytes);

    long getxattr(@In byte[] path, @In byte[] name, @Out byte[] value, long bytes);

    int fsetxattr(int fd, @In byte[] name, @In byte[] value, long bytes, int flags);

    int fremovexattr(int fd, @In byte[] name);
  }

  private final int fd;
  private final Path self;

  public Replacement(Path name, int mode) throws IOException {
    Optional<String> problem = NativeCalls.problem();
    if (problem.isPresent()) {
      throw new Failure(problem.get());
    }
    fd = Calls.C.open(NativePaths.bytes(name), WRONLY_CREAT_EXCL_CLOEXEC, mode);
    if (fd < 0) {
      int errno = Errno.last();
      throw switch (errno) {
        case ENOENT -> new NoSuchFileException(name.toString());
        case Errno.EACCES -> new AccessDeniedException(name.toString());
        default -> new IOException(Errno.describe(errno));
      };
    }
    self = Path.of("/proc/self/fd/" + fd);
  }

  /**
   * Fails if the kernel would not let this user take the file's name away. It tests that first, in
   * rmdir as in rename, and only then finds that a file is no folder.
   */
  public static void requireRemovable(Path file) throws IOException {
    if (Calls.C.rmdir(NativePaths.bytes(file)) != 0 && Errno.last() != ENOTDIR) {
      throw new IOException(Errno.describe(Errno.last()));
    }
  }

  /** If so, nobody can take its name away. */
  public static boolean isMountPoint(Path file) throws IOException {
    return Mounts.isMountPoint(file);
  }

  public FileChannel open() throws IOException {
    return FileChannel.open(self, StandardOpenOption.WRITE);
  }

  /** Takes on the owner, group, extended attributes and those bits of the mode. */
  public void imitate(Path model, int modeBits) throws IOException {
    Map<String, Object> wanted = Files.readAttributes(model, "unix:uid,gid,mode");
    copyAttributes(model);
    for (String id : new String[] {"gid", "uid"}) {
      if (!Files.getAttribute(self, "unix:" + id).equals(wanted.get(id))) {
        Files.setAttribute(self, "unix:" + id, wanted.get(id));
      }
    }
    Files.setAttribute(self, "unix:mode", (Integer) wanted.getOrDefault("mode", 0) & modeBits);
  }

  /** Not capabilities and signatures, which vouch for the old contents. */
  private void copyAttributes(Path model) throws IOException {
    // The folder may have handed down a list that the model does not have.
    Calls.C.fremovexattr(fd, terminated(ACL));
    byte[] path = NativePaths.bytes(model);
    byte[] buffer = new byte[MAX_ATTRIBUTE_BYTES];
    int listed = (int) Math.max(0, Calls.C.listxattr(path, buffer, buffer.length));
    for (String name : new String(buffer, 0, listed, ISO_8859_1).split("\0", -1)) {
      if (name.equals(ACL) || name.equals("security.selinux") || name.startsWith("user.")) {
        long bytes = Calls.C.getxattr(path, terminated(name), buffer, buffer.length);
        boolean copied =
            bytes >= 0 && Calls.C.fsetxattr(fd, terminated(name), buffer, bytes, 0) == 0;
        // Without its list, the mode's group bits would open the file to its whole group.
        if (!copied && name.equals(ACL)) {
          throw Errno.failure("its access control list");
        }
      }
    }
  }

  private static byte[] terminated(String name) {
    return (name + "\0").getBytes(ISO_8859_1);
  }

  @Override
  public void close() {
    Calls.C.close(fd);
  }
}
