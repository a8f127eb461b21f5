/* The daemon's events about connections, on the session's thread. */
#include <stdlib.h>

#include "cm/cm.h"
#include "mix/log.h"

/* It comes directly before the event that it belongs to (MIX-123), and each session has a thread.
 */
static _Thread_local struct annex annex;
static _Thread_local bool has_annex;

static struct id *find_by_pair(const struct session *session, __be32 pair_id)
{
    struct id *id = all_ids;
    while (id
           && !(session_of(id) == session && is_live(id->state) && id->pair_id == be32toh(pair_id)))
        id = id->next;
    return id;
}

static struct id *find_listener(uint64_t sp_ctx)
{
    struct id *id = all_ids;
    while (id && !((uintptr_t)id == sp_ctx && id->state == ID_LISTENING))
        id = id->next;
    return id;
}

/* The peer's parameters as they are for us: what it initiates, we respond to. */
static struct rdma_conn_param peer_param(void)
{
    if (!has_annex)
        return default_param;
    return (struct rdma_conn_param){.responder_resources = annex.initiator_depth,
                                    .initiator_depth = annex.responder_resources,
                                    .flow_control = annex.flow_control,
                                    .retry_count = annex.retry_count,
                                    .rnr_retry_count = annex.rnr_retry_count,
                                    .srq = annex.srq,
                                    .qp_num = be32toh(annex.qp_num)};
}

/* As on InfiniBand, private data arrives padded to the most that its message can hold. */
static struct event *with_peer_data(struct event *event, const uint8_t *p_data, size_t p_size,
                                    uint8_t padded_size)
{
    if (!event)
        return NULL;
    p_size = p_size < MIX_PRIVATE_BYTES ? p_size : MIX_PRIVATE_BYTES;
    memcpy(event->private_data, p_data, p_size);
    if (has_annex)
        memcpy(event->private_data + MIX_PRIVATE_BYTES, annex.private_tail,
               sizeof annex.private_tail);
    struct rdma_conn_param *param = &event->rdma.param.conn;
    if (!is_udp(ID(event->rdma.id))) /* param.ud has its private data at the same place */
        *param = ID(event->rdma.id)->peer;
    param->private_data = event->private_data;
    param->private_data_len = p_size > padded_size ? (uint8_t)p_size : padded_size;
    return event;
}

/* A port is the daemon's on all its addresses, so it is we who keep a listener to its own. */
static bool admits(const struct id *listener, struct in6_addr dialled, struct in6_addr daemon)
{
    struct in6_addr bound = ip_of(&listener->rdma.route.addr.src_addr);
    if (is_wildcard(bound))
        return !(listener->is_v6_only && IN6_IS_ADDR_V4MAPPED(&dialled));
    return IN6_ARE_ADDR_EQUAL(&bound, &dialled) && (!is_loopback(bound) || is_loopback(daemon));
}

/* Returns whether a listener has taken the request. */
static bool on_request(const struct mix_cm *request)
{
    struct id *listener = find_listener(request->sp_ctx);
    if (!listener || !listener->rdma.channel)
        return false;
    struct in6_addr bound = ip_of(&listener->rdma.route.addr.src_addr);
    struct in6_addr daemon = loopback_like(bound);
    if (request->daemon_port)
        memcpy(&daemon, request->daemon_ip, sizeof daemon);
    struct in6_addr dialled = has_annex ? annex.destination : bound;
    if (!admits(listener, dialled, daemon))
        return false;
    struct id *id = new_id_locked(listener->device, listener->rdma.context, listener->rdma.ps);
    struct event *event = id ? new_event(id, RDMA_CM_EVENT_CONNECT_REQUEST, 0) : NULL;
    if (!event)
        return false;
    id->state = ID_REQUESTED;
    id->request_id = be32toh(request->cm_id);
    id->own = id->peer = peer_param();
    id->own.rnr_retry_count = ENDLESS_RETRIES;
    id->own.qp_num = 0;
    struct rdma_addr *addresses = &id->rdma.route.addr;
    set_address(&addresses->src_storage, dialled, rdma_get_src_port(&listener->rdma));
    set_address(&addresses->dst_storage,
                has_annex && !is_wildcard(annex.source) ? annex.source : daemon,
                has_annex ? annex.source_port : request->requester_port);
    attach_to_device(id);
    set_route(id);
    event->rdma.listen_id = &listener->rdma;
    with_peer_data(event, request->p_data, be16toh(request->p_size),
                   is_udp(id) ? QUESTION_PRIVATE_BYTES : CONNECT_PRIVATE_BYTES);
    deliver_locked(listener, event);
    return true;
}

static void on_reply(struct id *id, const struct mix_cm *reply)
{
    id->state = ID_CONNECTED;
    id->peer = peer_param();
    id->peer.retry_count = id->own.retry_count; /* the requester's holds for both sides */
    id->own.responder_resources = id->peer.responder_resources;
    id->own.initiator_depth = id->peer.initiator_depth;
    deliver_locked(id,
                   with_peer_data(new_event(id, RDMA_CM_EVENT_CONNECT_RESPONSE, 0), reply->p_data,
                                  be16toh(reply->p_size), ACCEPT_PRIVATE_BYTES));
}

static int reject_reason(enum mix_cause cause)
{
    switch (cause) {
    case CAUSE_REJECTED:
        return has_annex && annex.reject_reason ? annex.reject_reason : REJECTED_BY_PROGRAM;
    case CAUSE_NO_LISTENER:
        return NO_SUCH_SERVICE;
    case CAUSE_BACKLOG_FULL:
        return NO_RESOURCES;
    case CAUSE_WITHDRAWN:
        return REQUESTER_TIMED_OUT;
    default:
        return 0;
    }
}

static void on_answer(struct id *id, const struct mix_ended *end, int reason)
{
    bool is_found = has_annex && !annex.reject_reason;
    int status = reason == NO_SUCH_SERVICE ? SERVICE_UNSUPPORTED
        : reason == NO_RESOURCES           ? SERVICE_HAS_NO_QP
                                           : SERVICE_REJECTED;
    struct event *event = is_found ? new_event(id, RDMA_CM_EVENT_ESTABLISHED, 0)
                                   : new_event(id, RDMA_CM_EVENT_UNREACHABLE, status);
    if (event && is_found) {
        struct rdma_ud_param *found = &event->rdma.param.ud;
        *found = (struct rdma_ud_param){.ah_attr = {.grh.hop_limit = UINT8_MAX,
                                                    .dlid = be16toh(annex.source_port),
                                                    .is_global = 1,
                                                    .port_num = DEVICE_PORT},
                                        .qp_num = be32toh(annex.qp_num),
                                        .qkey = RDMA_UDP_QKEY};
        memcpy(&found->ah_attr.grh.dgid, &annex.source, sizeof annex.source);
    }
    deliver_locked(id, with_peer_data(event, end->p_data, end->p_size, ANSWER_PRIVATE_BYTES));
}

static void on_end(struct id *id, const struct mix_ended *end)
{
    enum id_state state = id->state;
    int reason = reject_reason(end->cause);
    id->state = state == ID_CONNECTED ? ID_DISCONNECTED : ID_FINISHED;
    if (state == ID_CONNECTED) {
        hold_disconnected_locked(id);
    } else if (reason && is_udp(id)) {
        on_answer(id, end, reason);
    } else if (reason) {
        deliver_locked(id,
                       with_peer_data(new_event(id, RDMA_CM_EVENT_REJECTED, reason), end->p_data,
                                      end->p_size, REJECT_PRIVATE_BYTES));
    } else if (state == ID_ACCEPTING) {
        announce_locked(id, RDMA_CM_EVENT_CONNECT_ERROR, -ECONNRESET);
    } else {
        if (end->cause != CAUSE_ABORTED)
            log_error("cannot connect: %.*s", (int)sizeof end->text, end->text);
        announce_locked(id, RDMA_CM_EVENT_UNREACHABLE, -ETIMEDOUT);
    }
}

static void on_daemon_gone(const struct session *session)
{
    for (struct id *id = all_ids; id; id = id->next) {
        if (session_of(id) != session)
            continue;
        release_disconnected_locked(id);
        if (id->state == ID_CONNECTED)
            announce_locked(id, RDMA_CM_EVENT_DISCONNECTED, 0);
        id->state = ID_FINISHED;
        announce_locked(id, RDMA_CM_EVENT_DEVICE_REMOVAL, -ENODEV);
    }
}

/* This thread cannot wait for the daemon, and a rejection needs no answer. */
static void turn_away(struct session *session, __be32 request_id)
{
    struct mix_annex message = {0};
    message.annex[offsetof(struct annex, reject_reason)] = NO_SUCH_SERVICE;
    struct mix_cm rejection = {.cm_id = request_id};
    session_tell(session, REQUEST(MIX_CM_ANNEX, &message), REQUEST(MIX_CM_REJECT, &rejection));
}

static void dispatch_locked(struct session *session, const union mix_message *message)
{
    enum mix_op op = message->hdr.op;
    if (op == MIX_CM_REQ && !on_request(&message->cm))
        turn_away(session, message->cm.cm_id);
    if (op != MIX_CM_REP && op != MIX_CM_RTU && op != MIX_ENDED)
        return;
    struct id *id =
        find_by_pair(session, op == MIX_ENDED ? message->ended.qp_id : message->cm.qp_id);
    if (!id)
        return;
    if (op == MIX_CM_REP) {
        on_reply(id, &message->cm);
    } else if (op == MIX_CM_RTU) {
        id->state = ID_CONNECTED;
        announce_locked(id, RDMA_CM_EVENT_ESTABLISHED, 0);
    } else {
        on_end(id, &message->ended);
    }
}

void on_cm_event(struct session *session, const union mix_message *message)
{
    pthread_mutex_lock(&cm_lock);
    if (message)
        dispatch_locked(session, message);
    else
        on_daemon_gone(session);
    pthread_mutex_unlock(&cm_lock);
    has_annex = message && message->hdr.op == MIX_CM_ANNEX;
    if (has_annex)
        memcpy(&annex, message->annex.annex, sizeof annex);
}
