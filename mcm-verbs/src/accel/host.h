/*
 * The host's side of a connection that an accelerator drives: docs/accelerators.md.
 *
 * One thread at a time makes these calls on a connection. They return 0 or an error number, which
 * is EIO once the daemon has gone. The daemon's words for a limit or a broken connection go to
 * stderr.
 */
#ifndef MPXY_HOST_H
#define MPXY_HOST_H

#include <stddef.h>

#include "device.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct mpxy_connection;

enum { MPXY_PEER_READS = 1, MPXY_PEER_WRITES = 2 };

struct mpxy_region {
    void *base; /* zeroed, at the start of a page */
    uint32_t id;
    uint32_t key; /* for the peer, if it has rights */
};

/* The depth is how many sends, and how many receives, may be posted: a power of two to 65536. */
int mpxy_open(struct mpxy_connection **opened, uint32_t depth);

/* Allocates memory for payloads, which lasts until mpxy_free. */
int mpxy_share(struct mpxy_connection *connection, size_t size, unsigned peer_rights,
               struct mpxy_region *region);

/* For a port of 0, it stores the one that the daemon picks. */
int mpxy_listen(struct mpxy_connection *connection, uint16_t *port);

/* Accepts the first request, and stops listening. If none comes in time, it can be called again. */
int mpxy_accept(struct mpxy_connection *connection, uint32_t timeout_ms);

/* The peer's daemon has that IP address and TCP port. With NULL it is our own. */
int mpxy_connect(struct mpxy_connection *connection, const char *daemon_ip, uint16_t daemon_port,
                 uint16_t port, uint32_t timeout_ms);

/* It takes posts from the start, and they wait for the connection. */
struct mpxy_queue mpxy_handle(const struct mpxy_connection *connection);

/*
 * Ends the kernels' waits at once, and then delivers what was posted, for up to that long. It gives
 * ECONNRESET unless the connection has ended in good order; a time-out of 0 aborts it.
 */
int mpxy_close(struct mpxy_connection *connection, uint32_t timeout_ms);

/* Unmaps the rings and the regions, so no kernel may be running on them. */
void mpxy_free(struct mpxy_connection *connection);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
