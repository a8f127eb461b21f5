package io.mpxyd.daemon.cli;

import jnr.ffi.LastError;
import jnr.ffi.LibraryLoader;
import jnr.ffi.Runtime;
import jnr.ffi.annotations.In;

/** The calls that a service needs and the JDK lacks. Loaded on first use, which takes a while. */
public interface Libc {
  Libc C = LibraryLoader.create(Libc.class).load("c");

  // These have the same values on x86-64 and on Arm.
  int EPERM = 1;
  int EACCES = 13;
  int O_RDWR = 2;
  int O_NONBLOCK = 04000;
  int F_GETLK = 5;
  short F_WRLCK = 1;
  short F_UNLCK = 2;
  short AF_UNIX = 1;
  int SOCK_DGRAM = 2;
  long SIG_DFL = 0;

  int open(@In byte[] path, int flags);

  int close(int descriptor);

  int dup2(int from, int to);

  int fcntl(int descriptor, int command, byte[] flock);

  int socket(int domain, int type, int protocol);

  int connect(int descriptor, @In byte[] address, int addressBytes);

  long write(int descriptor, @In byte[] bytes, long count);

  int setsid();

  int kill(int pid, int signal);

  long signal(int number, long handler);

  String strerror(int errno);

  /** Why this thread's last call failed, with the remedy if it lacked the right. */
  static String lastError(String ifForbidden) {
    int errno = LastError.getLastError(Runtime.getSystemRuntime());
    boolean forbidden = errno == EPERM || errno == EACCES;
    return C.strerror(errno) + (forbidden ? ". " + ifForbidden : "");
  }
}
