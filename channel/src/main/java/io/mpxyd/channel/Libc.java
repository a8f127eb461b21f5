package io.mpxyd.channel;

import static io.mpxyd.channel.HeapArgument.BYTES;
import static io.mpxyd.channel.HeapArgument.INTS;
import static io.mpxyd.channel.HeapArgument.LONGS;
import static io.mpxyd.channel.HeapArgument.PINNED;

import com.kenai.jffi.MemoryIO;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** The C library, on 64-bit Linux. Pointers are plain numbers, so that calls make no garbage. */
public final class Libc {
  public static final Libc C = new Libc();

  private static final NativeFunction CLOSE = new NativeFunction("close");
  private static final NativeFunction FCNTL = new NativeFunction("fcntl");
  private static final NativeFunction FCHMOD = new NativeFunction("fchmod");
  private static final NativeFunction READ = new NativeFunction("read");
  private static final NativeFunction WRITE = new NativeFunction("write");
  private static final NativeFunction LSEEK = new NativeFunction("lseek");
  private static final NativeFunction FTRUNCATE = new NativeFunction("ftruncate");
  private static final NativeFunction FSTATFS = new NativeFunction("fstatfs");
  private static final NativeFunction MEMFD_CREATE = new NativeFunction("memfd_create");
  private static final NativeFunction MMAP = new NativeFunction("mmap");
  private static final NativeFunction MUNMAP = new NativeFunction("munmap");
  private static final NativeFunction MADVISE = new NativeFunction("madvise");
  private static final NativeFunction GETPAGESIZE = new NativeFunction("getpagesize");
  private static final NativeFunction SETSID = new NativeFunction("setsid");
  private static final NativeFunction PROCESS_VM_READV = new NativeFunction("process_vm_readv");
  private static final NativeFunction PROCESS_VM_WRITEV = new NativeFunction("process_vm_writev");
  private static final NativeFunction EVENTFD = new NativeFunction("eventfd");
  private static final NativeFunction EPOLL_CREATE1 = new NativeFunction("epoll_create1");
  private static final NativeFunction EPOLL_CTL = new NativeFunction("epoll_ctl");
  private static final NativeFunction EPOLL_WAIT = new NativeFunction("epoll_wait");
  private static final NativeFunction POLL = new NativeFunction("poll");
  private static final NativeFunction SOCKET = new NativeFunction("socket");
  private static final NativeFunction BIND = new NativeFunction("bind");
  private static final NativeFunction LISTEN = new NativeFunction("listen");
  private static final NativeFunction ACCEPT4 = new NativeFunction("accept4");
  private static final NativeFunction CONNECT = new NativeFunction("connect");
  private static final NativeFunction SHUTDOWN = new NativeFunction("shutdown");
  private static final NativeFunction GETSOCKNAME = new NativeFunction("getsockname");
  private static final NativeFunction GETSOCKOPT = new NativeFunction("getsockopt");
  private static final NativeFunction SETSOCKOPT = new NativeFunction("setsockopt");
  private static final NativeFunction SEND = new NativeFunction("send");
  private static final NativeFunction RECV = new NativeFunction("recv");
  private static final NativeFunction SENDMSG = new NativeFunction("sendmsg");
  private static final NativeFunction RECVMSG = new NativeFunction("recvmsg");
  private static final NativeFunction GETRLIMIT = new NativeFunction("getrlimit");
  private static final NativeFunction SCHED_GETAFFINITY = new NativeFunction("sched_getaffinity");
  private static final NativeFunction SCHED_SETAFFINITY = new NativeFunction("sched_setaffinity");
  private static final NativeFunction SYSCALL = new NativeFunction("syscall");
  private static final NativeFunction GETADDRINFO = new NativeFunction("getaddrinfo");
  private static final NativeFunction FREEADDRINFO = new NativeFunction("freeaddrinfo");
  private static final NativeFunction GAI_STRERROR = new NativeFunction("gai_strerror");
  private static final NativeFunction STRERROR = new NativeFunction("strerror");

  private Libc() {}

  public int close(int fd) {
    return (int) CLOSE.call(fd, 0, 0);
  }

  public int fcntl(int fd, int command, long argument) {
    return (int) FCNTL.call(fd, command, argument);
  }

  public int fchmod(int fd, int mode) {
    return (int) FCHMOD.call(fd, mode, 0);
  }

  public long read(int fd, long buffer, long bytes) {
    return READ.call(fd, buffer, bytes);
  }

  public long write(int fd, long buffer, long bytes) {
    return WRITE.call(fd, buffer, bytes);
  }

  public long lseek(int fd, long offset, int whence) {
    return LSEEK.call(fd, offset, whence);
  }

  public int ftruncate(int fd, long size) {
    return (int) FTRUNCATE.call(fd, size, 0);
  }

  public int fstatfs(int fd, long statfs) {
    return (int) FSTATFS.call(fd, statfs, 0);
  }

  public int memfd_create(String name, int flags) {
    return (int) MEMFD_CREATE.call(0, flags, 0, 0, 0, BYTES.at(0), terminated(name));
  }

  public long mmap(long address, long bytes, int protection, int flags, int fd, long offset) {
    return MMAP.call(address, bytes, protection, flags, fd, offset);
  }

  public int munmap(long address, long bytes) {
    return (int) MUNMAP.call(address, bytes, 0);
  }

  public int madvise(long address, long bytes, int advice) {
    return (int) MADVISE.call(address, bytes, advice);
  }

  public int getpagesize() {
    return (int) GETPAGESIZE.call(0, 0, 0);
  }

  public int setsid() {
    return (int) SETSID.call(0, 0, 0);
  }

  public long process_vm_readv(
      int pid, long local, long localCount, long remote, long remoteCount) {
    return PROCESS_VM_READV.call(pid, local, localCount, remote, remoteCount, 0);
  }

  public long process_vm_writev(
      int pid, long local, long localCount, long remote, long remoteCount) {
    return PROCESS_VM_WRITEV.call(pid, local, localCount, remote, remoteCount, 0);
  }

  public int eventfd(int initial, int flags) {
    return (int) EVENTFD.call(initial, flags, 0);
  }

  public int epoll_create1(int flags) {
    return (int) EPOLL_CREATE1.call(flags, 0, 0);
  }

  public int epoll_ctl(int epoll, int operation, int fd, long event) {
    return (int) EPOLL_CTL.call(epoll, operation, fd, event, 0, 0);
  }

  public int epoll_wait(int epoll, long events, int capacity, int timeoutMs) {
    return (int) EPOLL_WAIT.call(epoll, events, capacity, timeoutMs, 0, 0);
  }

  public int poll(long pollfds, long count, int timeoutMs) {
    return (int) POLL.call(pollfds, count, timeoutMs);
  }

  public int socket(int domain, int type, int protocol) {
    return (int) SOCKET.call(domain, type, protocol);
  }

  public int bind(int fd, byte[] address, int bytes) {
    return (int) BIND.call(fd, 0, bytes, 0, 0, BYTES.at(1), address);
  }

  public int listen(int fd, int backlog) {
    return (int) LISTEN.call(fd, backlog, 0);
  }

  public int accept4(int fd, byte[] address, int[] bytes, int flags) {
    return (int) ACCEPT4.call(fd, 0, 0, flags, BYTES.at(1), address, INTS.at(2), bytes);
  }

  public int connect(int fd, byte[] address, int bytes) {
    return (int) CONNECT.call(fd, 0, bytes, 0, 0, BYTES.at(1), address);
  }

  public int shutdown(int fd, int how) {
    return (int) SHUTDOWN.call(fd, how, 0);
  }

  public int getsockname(int fd, byte[] address, int[] bytes) {
    return (int) GETSOCKNAME.call(fd, 0, 0, 0, BYTES.at(1), address, INTS.at(2), bytes);
  }

  public int getsockopt(int fd, int level, int option, int[] value, int[] bytes) {
    return (int) GETSOCKOPT.call(fd, level, option, 0, INTS.at(3), value, INTS.at(4), bytes);
  }

  public int setsockopt(int fd, int level, int option, int[] value, int bytes) {
    return (int) SETSOCKOPT.call(fd, level, option, 0, bytes, INTS.at(3), value);
  }

  public long send(int fd, long buffer, long bytes, int flags) {
    return SEND.call(fd, buffer, bytes, flags, 0, 0);
  }

  /** From the position of a buffer on the heap, which holds up collections: it must not block. */
  public long send(int fd, ByteBuffer buffer, long bytes, int flags) {
    return SEND.call(fd, 0, bytes, flags, 0, PINNED.at(1), buffer);
  }

  public long recv(int fd, long buffer, long bytes, int flags) {
    return RECV.call(fd, buffer, bytes, flags, 0, 0);
  }

  public long recv(int fd, ByteBuffer buffer, long bytes, int flags) {
    return RECV.call(fd, 0, bytes, flags, 0, PINNED.at(1), buffer);
  }

  public long sendmsg(int fd, long message, int flags) {
    return SENDMSG.call(fd, message, flags);
  }

  public long recvmsg(int fd, long message, int flags) {
    return RECVMSG.call(fd, message, flags);
  }

  public int getrlimit(int resource, long[] softAndHard) {
    return (int) GETRLIMIT.call(resource, 0, 0, 0, 0, LONGS.at(1), softAndHard);
  }

  public int sched_getaffinity(int thread, long bytes, long[] mask) {
    return (int) SCHED_GETAFFINITY.call(thread, bytes, 0, 0, 0, LONGS.at(2), mask);
  }

  public int sched_setaffinity(int thread, long bytes, long[] mask) {
    return (int) SCHED_SETAFFINITY.call(thread, bytes, 0, 0, 0, LONGS.at(2), mask);
  }

  public long syscall(long number, long first, long second, long third, long fourth) {
    return SYSCALL.call(number, first, second, third, fourth, 0);
  }

  public int getaddrinfo(String name, long service, long hints, long[] found) {
    return (int)
        GETADDRINFO.call(0, service, hints, 0, BYTES.at(0), terminated(name), LONGS.at(3), found);
  }

  public void freeaddrinfo(long found) {
    FREEADDRINFO.call(found, 0, 0);
  }

  public String gai_strerror(int error) {
    return textAt(GAI_STRERROR.call(error, 0, 0));
  }

  public String strerror(int errno) {
    return textAt(STRERROR.call(errno, 0, 0));
  }

  private static byte[] terminated(String text) {
    return (text + "\0").getBytes(StandardCharsets.UTF_8);
  }

  private static String textAt(long address) {
    return new String(
        MemoryIO.getInstance().getZeroTerminatedByteArray(address), StandardCharsets.UTF_8);
  }
}
