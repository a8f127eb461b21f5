#include "mix/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((format(printf, 1, 0))) static void print(const char *format, va_list arguments)
{
    int saved = errno;
    char line[768];
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): both callers start it */
    (void)vsnprintf(line, sizeof line, format, arguments);
    for (char *c = line; *c; c++) /* a peer's words must not drive the terminal */
        if (*c < ' ' || *c > '~')
            *c = '?';
    (void)fprintf(stderr, "mpxy0: %s\n", line);
    errno = saved;
}

void log_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(format, arguments);
    va_end(arguments);
}

void log_debug(const char *format, ...)
{
    if (!getenv("MPXYD_DEBUG"))
        return;
    va_list arguments;
    va_start(arguments, format);
    print(format, arguments);
    va_end(arguments);
}

int unsupported(const char *what)
{
    log_debug("%s is not supported", what);
    errno = EOPNOTSUPP;
    return EOPNOTSUPP;
}
