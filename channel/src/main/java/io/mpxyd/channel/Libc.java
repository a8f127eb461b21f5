package io.mpxyd.channel;

import java.nio.ByteBuffer;
import jnr.ffi.LibraryLoader;
import jnr.ffi.Pointer;
import jnr.ffi.annotations.In;
import jnr.ffi.annotations.Out;
import jnr.ffi.annotations.Pinned;
import org.jspecify.annotations.Nullable;

/**
 * The C library, on 64-bit Linux. Pointers are plain numbers, so that calls make no garbage.
 *
 * <p>jnr-ffi corrupts the last argument of a function with exactly six primitive ones. That is why
 * mmap and process_vm_* take a Pointer, and why sendto and recvfrom are absent.
 */
public interface Libc {
  Libc C = LibraryLoader.create(Libc.class).failImmediately().load("c");

  int close(int fd);

  int fcntl(int fd, int command, long argument);

  int fchmod(int fd, int mode);

  long read(int fd, long buffer, long bytes);

  long write(int fd, long buffer, long bytes);

  long lseek(int fd, long offset, int whence);

  int ftruncate(int fd, long size);

  int fstatfs(int fd, long statfs);

  int memfd_create(String name, int flags);

  long mmap(@Nullable Pointer address, long bytes, int protection, int flags, int fd, long offset);

  int munmap(long address, long bytes);

  int madvise(long address, long bytes, int advice);

  int getpagesize();

  int setsid();

  long process_vm_readv(
      int pid, long local, long localCount, long remote, long remoteCount, @Nullable Pointer flags);

  long process_vm_writev(
      int pid, long local, long localCount, long remote, long remoteCount, @Nullable Pointer flags);

  int eventfd(int initial, int flags);

  int epoll_create1(int flags);

  int epoll_ctl(int epoll, int operation, int fd, long event);

  int epoll_wait(int epoll, long events, int capacity, int timeoutMs);

  int poll(long pollfds, long count, int timeoutMs);

  int socket(int domain, int type, int protocol);

  int bind(int fd, byte[] address, int bytes);

  int listen(int fd, int backlog);

  int accept4(int fd, byte[] address, int[] bytes, int flags);

  int connect(int fd, byte[] address, int bytes);

  int shutdown(int fd, int how);

  int getsockname(int fd, byte[] address, int[] bytes);

  int getsockopt(int fd, int level, int option, int[] value, int[] bytes);

  int setsockopt(int fd, int level, int option, int[] value, int bytes);

  long send(int fd, long buffer, long bytes, int flags);

  /** From the position of a buffer on the heap, which holds up collections: it must not block. */
  long send(int fd, @Pinned @In ByteBuffer buffer, long bytes, int flags);

  long recv(int fd, long buffer, long bytes, int flags);

  long recv(int fd, @Pinned @Out ByteBuffer buffer, long bytes, int flags);

  long sendmsg(int fd, long message, int flags);

  long recvmsg(int fd, long message, int flags);

  int getrlimit(int resource, long[] softAndHard);

  int sched_getaffinity(int thread, long bytes, long[] mask);

  int sched_setaffinity(int thread, long bytes, long[] mask);

  long syscall(long number, long first, long second, long third, long fourth);

  String strerror(int errno);
}
