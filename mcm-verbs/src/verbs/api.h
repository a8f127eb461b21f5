/* The calls that rdma-core's header declares are those that we export. All else is hidden. */
#ifndef MPXY_VERBS_API_H
#define MPXY_VERBS_API_H

#pragma GCC visibility push(default)
#include <infiniband/verbs.h>
#pragma GCC visibility pop

/* The header hides these functions behind macros. */
#undef ibv_query_port
#undef ibv_reg_mr
#undef ibv_reg_mr_iova

#define EXPORT __attribute__((visibility("default")))

/* The structure of which the pointer is that member. */
#define OWNER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#endif
