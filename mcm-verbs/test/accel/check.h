#ifndef MPXY_CHECK_H
#define MPXY_CHECK_H

#include <sys/syscall.h>
#include <unistd.h>

#define QUOTE(text) #text
#define FAILURE(line, condition) "line " QUOTE(line) ": " condition "\n"

/* Under strict seccomp the write is allowed, and the exit is punished by a kill. */
#define CHECK(condition)                                                                           \
    do {                                                                                           \
        static const char failure[] = FAILURE(__LINE__, #condition);                               \
        if (!(condition)) {                                                                        \
            syscall(SYS_write, STDERR_FILENO, failure, sizeof failure - 1);                        \
            syscall(SYS_exit_group, 1);                                                            \
        }                                                                                          \
    } while (0)

#endif
