/*
 * UCX passes over a device unless its file is a character device that it may read and write, though
 * it never opens that. So these calls of libc answer for our device's file as for /dev/null.
 *
 * Every program under 'mpxy run' gets them, also in its signal handlers and its allocator. They
 * therefore go on to their *at twins, which need no dlsym.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "verbs/context.h"

/* Older headers define stat inline, by __xstat, which programs that were built there call. */
EXPORT int our_stat(const char *path, struct stat *status) __asm__("stat");
EXPORT int our_old_stat(int layout, const char *path, struct stat *status) __asm__("__xstat");
EXPORT int our_access(const char *path, int mode) __asm__("access");

/* Only a path that the kernel has read is safe to compare. */
static bool missed_our_file(int result, const char *path)
{
    return result != 0 && errno == ENOENT && strcmp(path, "/dev/infiniband/" DEVICE_NAME) == 0;
}

int our_stat(const char *path, struct stat *status)
{
    int result = fstatat(AT_FDCWD, path, status, 0);
    return missed_our_file(result, path) ? fstatat(AT_FDCWD, "/dev/null", status, 0) : result;
}

int our_old_stat(int layout, const char *path, struct stat *status)
{
    (void)layout; /* x86-64 and aarch64 have only one */
    return our_stat(path, status);
}

int our_access(const char *path, int mode)
{
    /* libc's would try faccessat2, which the filters of older containers refuse. */
    int result = (int)syscall(SYS_faccessat, AT_FDCWD, path, mode);
    return missed_our_file(result, path) ? (int)syscall(SYS_faccessat, AT_FDCWD, "/dev/null", mode)
                                         : result;
}
