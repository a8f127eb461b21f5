/*
 * Defines an exported call that we do not support, by how it reports a failure. None reads its
 * arguments, so none declares them; a file that uses these cannot include rdma-core's headers.
 */
#ifndef MPXY_REFUSE_H
#define MPXY_REFUSE_H

#include <errno.h>
#include <stddef.h>

#include "mix/log.h"

#define REFUSE(type, name, result)                                                                 \
    __attribute__((visibility("default"))) type name(void)                                         \
    {                                                                                              \
        unsupported(#name);                                                                        \
        return result;                                                                             \
    }

#define REFUSE_WITH_NULL(name) REFUSE(void *, name, NULL)
#define REFUSE_WITH_ERRNO(name) REFUSE(int, name, EOPNOTSUPP)
#define REFUSE_WITH_MINUS_ONE(name) REFUSE(long, name, -1) /* which is an int's -1 too */
#define REFUSE_WITH_NOTHING(name) REFUSE(void, name, )

#endif
