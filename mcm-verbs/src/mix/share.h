#ifndef MPXY_SHARE_H
#define MPXY_SHARE_H

#include "mix/session.h"

/* Maps zeroed memory, and makes it a region of the session. Returns 0 or an error number. */
int share_memory(struct session *session, size_t size, void **base, uint32_t *id);

#endif
