/*
 * librdmacm. An id's port is one of the daemon's, and its connection is that of its queue pair, so
 * the peer can be a Java program too. All ids share one context of libibverbs, and its session.
 *
 * An id of RDMA_PS_UDP makes no connection. Its question is a request that is always rejected, and
 * the rejection's annex has the answer (MIX-151).
 *
 * One lock guards the ids and their events. It is never held across a request to the daemon. Unlike
 * the public calls, functions here return 0 or an error number.
 */
#ifndef MPXY_CM_H
#define MPXY_CM_H

#include "verbs/context.h"

#pragma GCC visibility push(default)
#include <rdma/rdma_cma.h>
#include <rdma/rdma_verbs.h>
#pragma GCC visibility pop

enum { CONNECT_PRIVATE_BYTES = 56, REJECT_PRIVATE_BYTES = 148, ACCEPT_PRIVATE_BYTES = 196 };
enum { QUESTION_PRIVATE_BYTES = 180, ANSWER_PRIVATE_BYTES = 136 }; /* in RDMA_PS_UDP */

enum { ENDLESS_RETRIES = 7 };

/* InfiniBand's reasons for a rejection, which are the event's status. */
enum { NO_RESOURCES = 3, REQUESTER_TIMED_OUT = 4, NO_SUCH_SERVICE = 8, REJECTED_BY_PROGRAM = 28 };

/* Its statuses for a question about datagrams that gets no queue pair. */
enum { SERVICE_UNSUPPORTED = 1, SERVICE_REJECTED = 2, SERVICE_HAS_NO_QP = 3 };

/* What two of these libraries tell each other in CM_ANNEX. A Java peer sends none. */
struct __attribute__((packed)) annex {
    uint8_t private_tail[ACCEPT_PRIVATE_BYTES - MIX_PRIVATE_BYTES];
    struct in6_addr source, destination; /* in an answer the source is a GID, */
    __be16 source_port;                  /* and this a LID */
    __be32 qp_num;
    uint8_t responder_resources, initiator_depth, flow_control, retry_count, rnr_retry_count, srq;
    uint8_t reject_reason;
};

_Static_assert(sizeof(struct annex) <= MIX_ANNEX_BYTES, "it fits its message");

struct device {
    struct context *context;
    struct ibv_pd *pd; /* for the ids that are given none */
    const struct device *earlier;
};

struct event_channel {
    struct rdma_event_channel rdma;
    struct mailbox mailbox;
    pid_t owner; /* a forked child must not take its events */
};

/* Its letter's subject is the id whose destruction waits for it: for a request, the listener. */
struct event {
    struct letter letter;
    struct rdma_cm_event rdma;
    uint8_t private_data[ACCEPT_PRIVATE_BYTES];
};

enum id_state {
    ID_IDLE,
    ID_BOUND,
    ID_LISTENING,
    ID_ADDRESS_RESOLVED,
    ID_ROUTE_RESOLVED,
    ID_CONNECTING,
    ID_REQUESTED, /* by a peer, and not yet answered */
    ID_ACCEPTING,
    ID_CONNECTED,
    ID_DISCONNECTED, /* and rdma_disconnect has not been called */
    ID_FINISHED,
};

struct id {
    struct rdma_cm_id rdma;
    const struct device *device;
    struct id *next, **link;
    enum id_state state;
    uint32_t unacknowledged;
    bool is_synchronous, holds_port, is_v6_only;
    uint8_t ack_timeout, hold_ticks, time_wait_ticks;
    uint32_t request_id;              /* the daemon's, while ID_REQUESTED */
    uint32_t pair_id;                 /* the daemon's, from the connect or accept on */
    uint32_t pair_index;              /* in the context's table */
    struct rdma_conn_param own, peer; /* the latter with the depths as they are for us */
    struct ibv_sa_path_rec path;
    struct ibv_qp *stand_in; /* carries a question, or the connection of an id with no pair */
    struct ibv_qp_init_attr *child_qp_attr; /* of a listener that rdma_create_ep made */
};

#define ID(pointer) OWNER(pointer, struct id, rdma)
#define EVENT_CHANNEL(pointer) OWNER(pointer, struct event_channel, rdma)

static inline struct session *session_of(const struct id *id)
{
    return &id->device->context->session;
}

static inline bool is_udp(const struct id *id)
{
    return id->rdma.ps == RDMA_PS_UDP;
}

/* The header of a request about a port, which names the id's space. */
static inline struct mix_hdr in_space_of(const struct id *id)
{
    return (struct mix_hdr){.req_id = htobe32(is_udp(id) ? MIX_DATAGRAM_PORTS : 0)};
}

/* Whether the daemon owes the id the event ENDED. */
static inline bool is_live(enum id_state state)
{
    return state == ID_CONNECTING || state == ID_ACCEPTING || state == ID_CONNECTED;
}

static inline uint8_t at_most(uint8_t value, uint8_t most)
{
    return value < most ? value : most;
}

/* For a program that gives none, and a Java peer. */
static const struct rdma_conn_param default_param = {.responder_resources = MAX_READ_DEPTH,
                                                     .initiator_depth = MAX_READ_DEPTH,
                                                     .retry_count = ENDLESS_RETRIES,
                                                     .rnr_retry_count = ENDLESS_RETRIES};

/* id.c */
extern pthread_mutex_t cm_lock;
extern pthread_cond_t cm_changed; /* an id's state, or its count of events */
extern struct id *all_ids;

const struct device *open_device(void);
struct id *new_id_locked(const struct device *device, void *context, enum rdma_port_space space);
void attach_to_device(struct id *id);

/* Takes the step if the id is in that state. EINVAL if it is in another. */
int advance(struct id *id, enum id_state from, enum id_state to);

/* event.c */
struct event *new_event(struct id *id, enum rdma_cm_event_type type, int status);
void deliver_locked(struct id *subject, struct event *event);
void announce_locked(struct id *id, enum rdma_cm_event_type type, int status);

/* Makes a request the last event of its own, synchronous id, so that the listener is free to go. */
void hand_over(struct rdma_cm_event *request);

/* Ends a public call that has begun an operation. A synchronous id waits here for its event. */
int finish_call(struct id *id, int error);

/*
 * late.c. DISCONNECTED waits for up to 0.1 s while the pair has completions to poll. A program such
 * as libfabric destroys the pair at that event, and so would take a delivered send for flushed.
 */
void hold_disconnected_locked(struct id *id);
void release_disconnected_locked(struct id *id);

/* Announces TIMEWAIT_EXIT in about a second. Nothing needs that time, but programs count on it. */
void start_time_wait_locked(struct id *id);

/* address.c */
struct in6_addr ip_of(const struct sockaddr *address);
void set_address(struct sockaddr_storage *address, struct in6_addr ip, __be16 port);
void set_route(struct id *id);
struct in6_addr loopback_like(struct in6_addr ip);
bool is_wildcard(struct in6_addr ip);
bool is_loopback(struct in6_addr ip);
bool is_local(struct in6_addr ip);

/* connect.c, incoming.c, queues.c */
int refuse_request(struct id *id, uint8_t reason, const void *private_data, uint8_t length);
int hang_up(struct id *id);
void on_cm_event(struct session *session, const union mix_message *message);
int start_qp(struct id *id, struct ibv_qp *qp);
int create_stand_in(struct id *id);
void destroy_stand_in(struct id *id);

#endif
