package io.mpxyd.channel;

import static io.mpxyd.channel.Libc.C;

import java.io.IOException;
import java.lang.ref.Reference;

/**
 * Memory that a client shares with a daemon that does not trust it. A memfd that could shrink would
 * kill the daemon with SIGBUS, and holes in one would be charged to the daemon and stall it. So the
 * client backs every page and seals the size, and the daemon seals it against punching and checks.
 */
public final class SealedMemory {
  static final int MADV_POPULATE_READ = 22;
  static final int MADV_POPULATE_WRITE = 23;

  private static final int MFD_CLOEXEC = 1;
  private static final int MFD_ALLOW_SEALING = 2;
  private static final int F_ADD_SEALS = 1033;
  private static final int F_GET_SEALS = 1034;
  private static final int SEAL_SEAL = 1;
  private static final int SEAL_SHRINK_AND_GROW = 2 | 4;
  private static final int SEAL_FUTURE_WRITE = 0x10;
  private static final int PROT_READ = 1;
  private static final int PROT_READ_WRITE = 3;
  private static final int MAP_SHARED = 1;
  private static final int MAP_PRIVATE = 2;
  private static final int MAP_ANONYMOUS = 0x20;
  private static final int MAP_PLACEHOLDER = MAP_ANONYMOUS | 0x10 | 0x4000; // FIXED, NORESERVE
  private static final int MADV_DONTNEED = 4;
  private static final int SEEK_END = 2;
  private static final int SEEK_HOLE = 4;
  private static final long TMPFS_MAGIC = 0x01021994;

  /** Page tables are changed a slice at a time, because that blocks other threads' mmap. */
  private static final long SLICE_BYTES = 2 << 20;

  /** Address space that is left to the JVM, which dies when it finds none. */
  private static final long RESERVE_BYTES = 16 << 20;

  private SealedMemory() {}

  /** A client's new memory, and the descriptor to pass to the daemon and then close. */
  public record Created(Memory memory, int descriptor) {}

  /** The client's side. */
  public static Created create(long size) throws IOException {
    int fd = check(C.memfd_create("mpxyd", MFD_CLOEXEC | MFD_ALLOW_SEALING), "memfd_create");
    try {
      check(C.ftruncate(fd, size), "ftruncate");
      check(C.fcntl(fd, F_ADD_SEALS, SEAL_SHRINK_AND_GROW), "fcntl");
      Memory memory = mapOrReclaim(fd, size, PROT_READ_WRITE);
      Reclaimer.watch(memory);
      try {
        populate(memory, MADV_POPULATE_WRITE);
      } catch (IOException failure) {
        retire(memory);
        throw failure;
      }
      return new Created(memory, fd);
    } catch (IOException failure) {
      C.close(fd);
      throw failure;
    }
  }

  /**
   * Frees a client's memory. Zero pages of its own take its place until the last view is collected,
   * so that a stale view cannot crash the JVM.
   */
  public static void retire(Memory memory) {
    // Private pages are cheaper, but count against that limit.
    int sharing = ResourceLimit.DATA.value() == ResourceLimit.NONE ? MAP_PRIVATE : MAP_SHARED;
    // If this fails the old pages stay until they are reclaimed, which is as safe.
    try {
      C.mmap(memory.address(), memory.size(), PROT_READ_WRITE, MAP_PLACEHOLDER | sharing, -1, 0);
      Reclaimer.countRetired(memory.size());
    } finally {
      Reference.reachabilityFence(memory);
    }
  }

  /** Gives back the address space of retired memory, if it is scarce. The caller holds no view. */
  public static void reclaim() {
    Reclaimer.relieve();
  }

  /** The daemon's side: checks and maps a client's descriptor, and leaves it open. Slow. */
  public static Memory adopt(int fd, long size) throws IOException {
    requireSealed(fd, size);
    Memory memory = map(fd, size, PROT_READ_WRITE, MAP_SHARED);
    try {
      Errno.check(C.fcntl(fd, F_ADD_SEALS, SEAL_FUTURE_WRITE | SEAL_SEAL), "adding seals");
      require(C.lseek(fd, 0, SEEK_HOLE) == size, "it has holes: write every page first");
      populate(memory, MADV_POPULATE_READ);
      return memory;
    } catch (IOException failure) {
      unmap(memory);
      throw failure;
    }
  }

  /** A client's side, for a peer's memory: maps it for reading only, to be retired like its own. */
  public static Memory view(int fd, long size) throws IOException {
    requireSealed(fd, size);
    Memory memory = mapOrReclaim(fd, size, PROT_READ);
    Reclaimer.watch(memory);
    return memory;
  }

  private static void requireSealed(int fd, long size) throws IOException {
    // Seals come first: only a memfd has them, and any other call might block on a hostile file.
    int seals = C.fcntl(fd, F_GET_SEALS, 0);
    require(
        seals != -1 && (seals & SEAL_SHRINK_AND_GROW) == SEAL_SHRINK_AND_GROW,
        "it is not a memfd sealed with F_SEAL_SHRINK and F_SEAL_GROW");
    require(isOrdinaryMemory(fd), "it is a hugetlb memfd");
    require(size > 0 && C.lseek(fd, 0, SEEK_END) == size, "its size is not the one stated");
  }

  /** Frees adopted memory, of which no view may be touched again. Slow. */
  public static void unmap(Memory memory) {
    advise(memory, MADV_DONTNEED);
    C.munmap(memory.address(), memory.size());
  }

  /** Zeroed memory that is shared with no one, and that {@link #unmap} frees. */
  public static Memory mapPrivate(long size) throws IOException {
    return map(-1, size, PROT_READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
  }

  private static Memory mapOrReclaim(int fd, long size, int protection) throws IOException {
    try {
      return map(fd, size, protection, MAP_SHARED);
    } catch (IOException noRoom) {
      if (!Reclaimer.collect()) {
        throw noRoom;
      }
      return map(fd, size, protection, MAP_SHARED);
    }
  }

  private static Memory map(int fd, long size, int protection, int flags) throws IOException {
    requireRoom(ResourceLimit.ADDRESS_SPACE, size);
    if (flags != MAP_SHARED) {
      requireRoom(ResourceLimit.DATA, size);
    }
    long address = C.mmap(0, size, protection, flags, fd, 0);
    if (address == -1) {
      throw shortage("mmap");
    }
    return Memory.mappedAt(address, size);
  }

  private static void populate(Memory memory, int advice) throws IOException {
    if (!advise(memory, advice)) {
      throw Errno.last() == Errno.EINVAL
          ? new IOException("this kernel cannot populate a mapping: Linux 5.14 or later is needed")
          : shortage("madvise");
    }
  }

  private static boolean advise(Memory memory, int advice) {
    for (long at = 0; at < memory.size(); at += SLICE_BYTES) {
      long bytes = Math.min(SLICE_BYTES, memory.size() - at);
      if (C.madvise(memory.address() + at, bytes, advice) != 0) {
        return false;
      }
    }
    return true;
  }

  private static boolean isOrdinaryMemory(int fd) {
    NativeStruct statfs = NativeStruct.scratch();
    return C.fstatfs(fd, statfs.address) == 0 && statfs.bytes.getLong(0) == TMPFS_MAGIC;
  }

  private static void requireRoom(ResourceLimit limit, long size) throws IOException {
    long left = AddressSpace.left(limit);
    if (left != ResourceLimit.NONE && left - RESERVE_BYTES < size) {
      throw new IOException(Shortage.ofAddressSpace(limit));
    }
  }

  private static int check(int result, String call) throws IOException {
    if (result == -1) {
      throw shortage(call);
    }
    return result;
  }

  private static IOException shortage(String call) {
    return new IOException(Shortage.ofMemory(call, Errno.last()));
  }

  private static void require(boolean holds, String fault) throws IOException {
    if (!holds) {
      throw new IOException(fault);
    }
  }
}
