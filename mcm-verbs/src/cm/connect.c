/* The program's side of making and ending a connection. */
#include "cm/cm.h"
#include "mix/log.h"

enum {
    CONNECT_TIMEOUT_MS = 60000, /* for the listening program to answer */
    CLOSE_TIMEOUT_MS = 100,     /* an adapter would have sent by now what was posted just before */
};

static bool is_depth(uint8_t depth)
{
    return depth <= MAX_READ_DEPTH || depth == RDMA_MAX_RESP_RES;
}

static struct ibv_qp *find_qp(struct context *context, uint32_t number)
{
    struct ibv_qp *found = NULL;
    lock(context);
    for (uint32_t index = 1; index < context->qps.end && !found; index++) {
        struct qp *qp = table_get(&context->qps, index);
        if (qp && qp->ibv.handle && qp->ibv.qp_num == number)
            found = &qp->ibv;
    }
    unlock(context);
    return found;
}

/* Notes our side's parameters and its pair, and takes the step from which events find the id. */
static int prepare(struct id *id, const struct rdma_conn_param *param, uint8_t most_private_bytes,
                   enum id_state from, enum id_state to)
{
    bool connects = !is_udp(id);
    if (param->private_data_len > most_private_bytes || advance(id, from, from)
        || (connects
            && !(is_depth(param->responder_resources) && is_depth(param->initiator_depth))))
        return EINVAL;
    struct ibv_qp *qp = NULL;
    if (connects)
        qp = id->rdma.qp ? id->rdma.qp : find_qp(id->device->context, param->qp_num);
    if (connects && !qp && param->qp_num != 0) {
        log_error("queue pair %u is not of the id's context: create it on id->verbs, or give the "
                  "qp_num 0 for a connection without data",
                  param->qp_num);
        return EINVAL;
    }
    if (!qp) {
        int error = create_stand_in(id);
        if (error)
            return error;
    }
    pthread_mutex_lock(&cm_lock);
    id->own = *param;
    id->own.responder_resources = at_most(param->responder_resources, MAX_READ_DEPTH);
    id->own.initiator_depth = at_most(param->initiator_depth, MAX_READ_DEPTH);
    id->own.retry_count = at_most(param->retry_count, ENDLESS_RETRIES);
    id->own.rnr_retry_count = at_most(param->rnr_retry_count, ENDLESS_RETRIES);
    if (qp) {
        id->own.qp_num = qp->qp_num;
        id->own.srq = qp->srq != NULL;
    }
    id->pair_id = (qp ? qp : id->stand_in)->handle;
    id->pair_index = QP(qp ? qp : id->stand_in)->index;
    id->state = to;
    pthread_mutex_unlock(&cm_lock);
    return 0;
}

/*
 * Sends an annex and then its request, whose p_data is set here. A Java peer sees just that, which
 * has the first 64 bytes of the private data.
 */
static int send_with_annex(struct id *id, const struct rdma_conn_param *param, uint8_t reason,
                           const struct request *request, uint8_t *p_data)
{
    const struct rdma_addr *addresses = &id->rdma.route.addr;
    struct annex annex = {.source = ip_of(&addresses->src_addr),
                          .destination = ip_of(&addresses->dst_addr),
                          .source_port = rdma_get_src_port(&id->rdma),
                          .qp_num = htobe32(param->qp_num),
                          .responder_resources = param->responder_resources,
                          .initiator_depth = param->initiator_depth,
                          .flow_control = param->flow_control,
                          .retry_count = param->retry_count,
                          .rnr_retry_count = param->rnr_retry_count,
                          .srq = param->srq,
                          .reject_reason = reason};
    if (is_udp(id) && request->op == MIX_CM_REJECT) {
        memcpy(&annex.source, &id->device->context->gid, sizeof annex.source);
        annex.source_port = htobe16(id->device->context->lid);
    }
    uint8_t bytes[ACCEPT_PRIVATE_BYTES] = {0};
    if (param->private_data)
        memcpy(bytes, param->private_data, param->private_data_len);
    memcpy(p_data, bytes, MIX_PRIVATE_BYTES);
    memcpy(annex.private_tail, bytes + MIX_PRIVATE_BYTES, sizeof annex.private_tail);
    struct mix_annex message = {0};
    memcpy(message.annex, &annex, sizeof annex);
    return session_call_after(session_of(id), REQUEST(MIX_CM_ANNEX, &message), request);
}

static __be16 p_size_of(const struct rdma_conn_param *param)
{
    return htobe16(param->private_data ? at_most(param->private_data_len, MIX_PRIVATE_BYTES) : 0);
}

int rdma_connect(struct rdma_cm_id *rdma, struct rdma_conn_param *param)
{
    struct id *id = ID(rdma);
    int error = prepare(id, param ? param : &default_param,
                        is_udp(id) ? QUESTION_PRIVATE_BYTES : CONNECT_PRIVATE_BYTES,
                        ID_ROUTE_RESOLVED, ID_CONNECTING);
    if (error)
        return minus_one_if(error);
    struct mix_connect connect = {.hdr = in_space_of(id),
                                  .qp_id = htobe32(id->pair_id),
                                  .timeout_ms = htobe32(CONNECT_TIMEOUT_MS),
                                  .port = rdma_get_dst_port(rdma),
                                  .p_size = p_size_of(&id->own)};
    /* A daemon outside our container does not know our addresses. Zeros name it (MIX-125). */
    struct in6_addr peer = ip_of(&rdma->route.addr.dst_addr);
    if (is_loopback(peer) || !is_local(peer))
        memcpy(connect.daemon_ip, &peer, sizeof peer);
    error = send_with_annex(id, &id->own, 0, REQUEST(MIX_CONNECT, &connect), connect.p_data);
    if (error)
        advance(id, ID_CONNECTING, ID_ROUTE_RESOLVED);
    return finish_call(id, error);
}

static int answer(struct id *id, enum mix_op op, const struct rdma_conn_param *param,
                  uint8_t reason)
{
    struct mix_cm message = {.cm_id = htobe32(id->request_id),
                             .qp_id = htobe32(id->pair_id),
                             .p_size = p_size_of(param)};
    return send_with_annex(id, param, reason, REQUEST(op, &message), message.p_data);
}

/* The pair can be any, as only its number is told. No event follows. */
static int tell_pair(struct id *id, struct rdma_conn_param param)
{
    if (param.private_data_len > ANSWER_PRIVATE_BYTES)
        return EINVAL;
    if (id->rdma.qp)
        param.qp_num = id->rdma.qp->qp_num;
    int error = advance(id, ID_REQUESTED, ID_FINISHED);
    return error ? error : answer(id, MIX_CM_REJECT, &param, 0);
}

int rdma_accept(struct rdma_cm_id *rdma, struct rdma_conn_param *param)
{
    struct id *id = ID(rdma);
    if (is_udp(id))
        return minus_one_if(tell_pair(id, param ? *param : id->own));
    int error =
        prepare(id, param ? param : &id->own, ACCEPT_PRIVATE_BYTES, ID_REQUESTED, ID_ACCEPTING);
    if (error)
        return minus_one_if(error);
    if (rdma->qp)
        error = start_qp(id, rdma->qp);
    if (!error)
        error = answer(id, MIX_CM_ACCEPT, &id->own, 0);
    if (error)
        advance(id, ID_ACCEPTING, ID_REQUESTED);
    return finish_call(id, error);
}

int refuse_request(struct id *id, uint8_t reason, const void *private_data, uint8_t length)
{
    struct rdma_conn_param param = {.private_data = private_data, .private_data_len = length};
    return answer(id, MIX_CM_REJECT, &param, reason);
}

int rdma_reject(struct rdma_cm_id *rdma, const void *private_data, uint8_t length)
{
    struct id *id = ID(rdma);
    if (length > (is_udp(id) ? ANSWER_PRIVATE_BYTES : REJECT_PRIVATE_BYTES))
        return minus_one_if(EINVAL);
    int error = advance(id, ID_REQUESTED, ID_FINISHED);
    return minus_one_if(error ? error
                              : refuse_request(id, REJECTED_BY_PROGRAM, private_data, length));
}

/* The daemons confirm a connection themselves, and hold what is sent early. */
int rdma_establish(struct rdma_cm_id *rdma)
{
    return minus_one_if(rdma->qp || !ID(rdma)->pair_id ? EINVAL : 0);
}

int rdma_notify(struct rdma_cm_id *rdma, enum ibv_event_type event)
{
    return minus_one_if(event == IBV_EVENT_COMM_EST && ID(rdma)->pair_id ? 0 : EINVAL);
}

int hang_up(struct id *id)
{
    struct mix_disconnect message = {.qp_id = htobe32(id->pair_id),
                                     .timeout_ms = htobe32(CLOSE_TIMEOUT_MS)};
    return session_call(session_of(id), REQUEST(MIX_DISCONNECT, &message));
}

int rdma_disconnect(struct rdma_cm_id *rdma)
{
    struct id *id = ID(rdma);
    if (session_of(id)->inherited || !(id->pair_id || (is_udp(id) && id->request_id)))
        return minus_one_if(EINVAL);
    pthread_mutex_lock(&cm_lock);
    if (id->state == ID_REQUESTED) { /* it still owes an answer */
        pthread_mutex_unlock(&cm_lock);
        return minus_one_if(EINVAL);
    }
    if (is_live(id->state)) {
        pthread_mutex_unlock(&cm_lock);
        hang_up(id); /* it fails only where the connection has ended with its pair or the daemon */
        pthread_mutex_lock(&cm_lock);
    }
    while (is_live(id->state))
        await(&cm_changed, &cm_lock);
    release_disconnected_locked(id);
    bool is_first = id->state == ID_DISCONNECTED;
    id->state = ID_FINISHED;
    if (is_first)
        start_time_wait_locked(id);
    pthread_mutex_unlock(&cm_lock);
    if (rdma->qp)
        ibv_modify_qp(rdma->qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, IBV_QP_STATE);
    return is_first ? finish_call(id, 0) : 0;
}
