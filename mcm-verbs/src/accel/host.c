#include "accel/host.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "mix/log.h"
#include "mix/share.h"
#include "ring/ring.h"

enum { MAX_DEPTH = 65536, MAP_BYTES = READY_MAP_WORDS * 8 };

/* The daemon keeps a deadline itself, so ours is only for one that is stuck. */
enum { GRACE_MS = 5000 };

/* What has happened, as bits. */
enum { REQUESTED = 1, ESTABLISHED = 2, ENDED = 4, GONE = 8 };

struct mapping {
    struct mapping *next;
    void *base;
    size_t size;
};

struct mpxy_connection {
    struct session session; /* first, so that its handler finds the rest */
    struct mapping *mappings;
    __be64 zone;
    __be32 pair;
    uint16_t port;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    struct mpxy_queue queue;
    unsigned seen;
    __be32 request;
    uint8_t cause;
};

/* A later end replaces only DISCONNECTED, in which a poll still waits for the daemon. */
static void show_end_locked(struct mpxy_connection *connection, enum mpxy_result end)
{
    struct mpxy_queue queue = connection->queue;
    if (queue.rings && mpxy_state(queue) <= MPXY_DISCONNECTED)
        MPXY_STORE(RELEASE, mpxy_word(queue.rings, 0), end);
}

static void on_event(struct session *session, const union mix_message *event)
{
    struct mpxy_connection *connection = (struct mpxy_connection *)session;
    pthread_mutex_lock(&connection->lock);
    if (!event) {
        connection->seen |= GONE;
        show_end_locked(connection, MPXY_DAEMON_GONE);
    } else if (event->hdr.op == MIX_CM_REQ && !(connection->seen & REQUESTED)) {
        connection->seen |= REQUESTED;
        connection->request = event->cm.cm_id;
    } else if (event->hdr.op == MIX_CM_REP || event->hdr.op == MIX_CM_RTU) {
        connection->seen |= ESTABLISHED;
    } else if (event->hdr.op == MIX_ENDED) {
        connection->seen |= ENDED;
        connection->cause = event->ended.cause;
        show_end_locked(connection, MPXY_DISCONNECTED);
        if (connection->cause != CAUSE_CLOSED && connection->cause != CAUSE_ABORTED)
            log_error("%.*s", (int)sizeof event->ended.text, event->ended.text);
    }
    pthread_cond_broadcast(&connection->changed);
    pthread_mutex_unlock(&connection->lock);
}

/* Waits until that has happened, or no longer can. */
static int expect(struct mpxy_connection *connection, unsigned wanted, uint64_t timeout_ms)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    uint64_t nanos = (uint64_t)deadline.tv_nsec + timeout_ms * 1000000;
    deadline.tv_sec += (time_t)(nanos / 1000000000);
    deadline.tv_nsec = (long)(nanos % 1000000000);
    int error = 0;
    pthread_mutex_lock(&connection->lock);
    while (!error && !(connection->seen & (wanted | ENDED | GONE)))
        error = pthread_cond_timedwait(&connection->changed, &connection->lock, &deadline);
    if (connection->seen & wanted)
        error = 0;
    else if (connection->seen & (ENDED | GONE))
        error = connection->seen & GONE ? EIO : ECONNREFUSED;
    pthread_mutex_unlock(&connection->lock);
    return error;
}

int mpxy_share(struct mpxy_connection *connection, size_t size, unsigned peer_rights,
               struct mpxy_region *region)
{
    if (peer_rights > (MPXY_PEER_READS | MPXY_PEER_WRITES))
        return EINVAL;
    struct mapping *mapping = malloc(sizeof *mapping);
    if (!mapping)
        return ENOMEM;
    *region = (struct mpxy_region){0};
    int error = share_memory(&connection->session, size, &region->base, &region->id);
    if (error) {
        free(mapping);
        return error;
    }
    *mapping = (struct mapping){connection->mappings, region->base, size};
    connection->mappings = mapping;
    if (!peer_rights)
        return 0;
    struct mix_grant grant = {.zone = connection->zone,
                              .region_id = htobe32(region->id),
                              .rights = htobe32(peer_rights),
                              .length = htobe64(size)};
    error = session_call(&connection->session, REQUEST(MIX_GRANT_OPEN, &grant));
    region->key = be32toh(grant.key);
    return error;
}

static struct mix_ring place(uint32_t region_id, uint32_t depth, enum mpxy_ring ring)
{
    return (struct mix_ring){htobe32(region_id),
                             htobe32(ring == MPXY_COMPLETIONS ? 2 * depth : depth),
                             htobe64(mpxy_ring_at(depth, ring)), htobe32(ring)};
}

/* One region holds the rings, then a ready map that only the protocol wants, then the cursors. */
static int make_pair(struct mpxy_connection *connection, uint32_t depth)
{
    struct session *session = &connection->session;
    uint64_t map_at = mpxy_ring_at(depth, MPXY_RINGS), cursors_at = map_at + MAP_BYTES;
    struct mpxy_region region;
    int error = mpxy_share(connection, cursors_at + sizeof(struct mpxy_cursors), 0, &region);
    if (error)
        return error;
    pthread_mutex_lock(&connection->lock);
    connection->queue =
        (struct mpxy_queue){region.base, (void *)((char *)region.base + cursors_at), depth};
    pthread_mutex_unlock(&connection->lock);

    struct mix_pz zone = {0};
    struct mix_doorbell doorbell = {.region_id = htobe32(region.id), .offset = htobe64(map_at)};
    struct mix_queue completions = {.ring = place(region.id, depth, MPXY_COMPLETIONS)};
    error = session_call(session, REQUEST(MIX_PZ_CREATE, &zone));
    if (!error)
        error = session_call(session, REQUEST(MIX_DOORBELL_OPEN, &doorbell));
    if (!error)
        error = session_call(session, REQUEST(MIX_RING_CQ_CREATE, &completions));
    if (error)
        return error;
    struct mix_pair pair = {.zone = zone.zone,
                            .cq_id = completions.id,
                            .send_ring = place(region.id, depth, MPXY_SENDS),
                            .recv_ring = place(region.id, depth, MPXY_RECEIVES)};
    struct request *request = REQUEST(MIX_RING_QP_CREATE, &pair);
    request->size = offsetof(struct mix_pair, recv_cq_id);
    error = session_call(session, request);
    connection->zone = zone.zone;
    connection->pair = pair.qp_id;
    return error;
}

static void discard(struct mpxy_connection *connection)
{
    for (struct mapping *mapping = connection->mappings, *next; mapping; mapping = next) {
        next = mapping->next;
        munmap(mapping->base, mapping->size);
        free(mapping);
    }
    pthread_cond_destroy(&connection->changed);
    free(connection);
}

int mpxy_open(struct mpxy_connection **opened, uint32_t depth)
{
    if (depth == 0 || depth > MAX_DEPTH || (depth & (depth - 1)))
        return EINVAL;
    struct mpxy_connection *connection = calloc(1, sizeof *connection);
    if (!connection)
        return ENOMEM;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&connection->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&connection->lock, NULL);
    int error = session_open(&connection->session, MIX_FOR_ACCELERATORS, on_event);
    if (error) {
        discard(connection);
        return error;
    }
    error = make_pair(connection, depth);
    if (error)
        mpxy_free(connection);
    else
        *opened = connection;
    return error;
}

int mpxy_listen(struct mpxy_connection *connection, uint16_t *port)
{
    if (connection->port)
        return EINVAL;
    struct mix_listen listener = {.port = htobe16(*port), .backlog = htobe16(1)};
    int error = session_call(&connection->session, REQUEST(MIX_LISTEN, &listener));
    if (!error)
        *port = connection->port = be16toh(listener.port);
    return error;
}

int mpxy_accept(struct mpxy_connection *connection, uint32_t timeout_ms)
{
    int error = connection->port ? expect(connection, REQUESTED, timeout_ms) : EINVAL;
    if (error)
        return error;
    struct mix_cm answer = {.cm_id = connection->request, .qp_id = connection->pair};
    session_tell(&connection->session, REQUEST(MIX_CM_ACCEPT, &answer), NULL);
    error = session_call(&connection->session, REQUEST_FOR(MIX_LISTEN_FREE, connection->port));
    connection->port = 0;
    return error ? error : expect(connection, ESTABLISHED, (uint64_t)timeout_ms + GRACE_MS);
}

static bool parse_address(const char *text, uint8_t address[16])
{
    address[10] = address[11] = 0xff; /* the mapped form of IPv4 */
    return inet_pton(AF_INET, text, address + 12) == 1 || inet_pton(AF_INET6, text, address) == 1;
}

int mpxy_connect(struct mpxy_connection *connection, const char *daemon_ip, uint16_t daemon_port,
                 uint16_t port, uint32_t timeout_ms)
{
    struct mix_connect dial = {.qp_id = connection->pair,
                               .timeout_ms = htobe32(timeout_ms),
                               .daemon_port = htobe16(daemon_ip ? daemon_port : 0),
                               .port = htobe16(port)};
    if (!timeout_ms || (daemon_ip && (!daemon_port || !parse_address(daemon_ip, dial.daemon_ip))))
        return EINVAL;
    struct request *request = REQUEST(MIX_CONNECT, &dial);
    request->is_dial = true;
    int error = session_call(&connection->session, request);
    return error ? error : expect(connection, ESTABLISHED, (uint64_t)timeout_ms + GRACE_MS);
}

struct mpxy_queue mpxy_handle(const struct mpxy_connection *connection)
{
    return connection->queue;
}

int mpxy_close(struct mpxy_connection *connection, uint32_t timeout_ms)
{
    pthread_mutex_lock(&connection->lock);
    show_end_locked(connection, MPXY_CLOSED);
    pthread_mutex_unlock(&connection->lock);
    struct mix_disconnect disconnect = {.qp_id = connection->pair,
                                        .timeout_ms = htobe32(timeout_ms)};
    session_tell(&connection->session, REQUEST(MIX_DISCONNECT, &disconnect), NULL);
    int error = expect(connection, ENDED, (uint64_t)timeout_ms + GRACE_MS);
    if (error)
        return error;
    return connection->cause == CAUSE_CLOSED ? 0 : ECONNRESET;
}

void mpxy_free(struct mpxy_connection *connection)
{
    session_close(&connection->session);
    discard(connection);
}
