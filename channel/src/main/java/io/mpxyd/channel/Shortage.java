package io.mpxyd.channel;

import java.util.Optional;

/** Says what has run out, and the remedy, when a descriptor, memory or a thread cannot be made. */
public final class Shortage {
  private static final long STACK_BYTES = 8 << 20;

  private Shortage() {}

  /** Empty unless the errno is for want of descriptors. */
  public static Optional<String> ofDescriptors(int errno) {
    return Optional.ofNullable(
        switch (errno) {
          case Errno.EMFILE ->
              "the process is at its open-file limit of %d: close descriptors, or raise %s"
                  .formatted(ResourceLimit.OPEN_FILES.value(), ResourceLimit.OPEN_FILES.setting);
          case Errno.ENFILE -> "the host has too many open files: raise the sysctl fs.file-max";
          default -> null;
        });
  }

  /** The JVM does not say why it could not start a thread. */
  public static String ofThreads() {
    for (ResourceLimit limit : AddressSpace.LIMITS) {
      if (AddressSpace.left(limit) < STACK_BYTES) {
        return ofAddressSpace(limit);
      }
    }
    String cgroup = "the limit on its cgroup's tasks (TasksMax, --pids-limit)";
    long threads = ResourceLimit.THREADS.value();
    return "the process may have no more threads: end some, or raise "
        + (threads == ResourceLimit.NONE
            ? cgroup
            : "%s, which is %d for all of the user's, or %s"
                .formatted(ResourceLimit.THREADS.setting, threads, cgroup));
  }

  static String ofAddressSpace(ResourceLimit limit) {
    return "the process has %d MiB of address space left under its limit of %d MiB: raise %s, or close regions and drop their views"
        .formatted(Math.max(AddressSpace.left(limit), 0) >> 20, limit.value() >> 20, limit.setting);
  }

  /** For a call that makes or maps a memfd. */
  static String ofMemory(String call, int errno) {
    String seen = call + ": " + Errno.describe(errno);
    return switch (errno) {
      case Errno.EFBIG ->
          "shared memory counts as a file, and the process's file size limit is %d KiB: raise %s"
              .formatted(ResourceLimit.FILE_SIZE.value() >> 10, ResourceLimit.FILE_SIZE.setting);
      case Errno.EPERM, Errno.EACCES, Errno.ENOSYS ->
          seen + ". A seccomp profile or a security policy forbids that call: allow it";
      case Errno.EAGAIN ->
          seen + ". The process locks its memory: raise " + ResourceLimit.LOCKED_MEMORY.setting;
      case Errno.ENOMEM, Errno.EFAULT ->
          AddressSpace.isOutOfMappings()
              ? "the process has all the mappings that the sysctl vm.max_map_count allows: raise it, or use fewer and larger regions"
              : seen + ". Ask for less, or close other regions";
      default -> ofDescriptors(errno).orElse(seen);
    };
  }
}
