/* A queue pair's state, whose steps the daemon checks (MIX-110), and its attributes. */
#include "mix/log.h"
#include "verbs/internal.h"

#define ATTRIBUTE(bit, field)                                                                      \
    {                                                                                              \
        bit, offsetof(struct ibv_qp_attr, field), sizeof((struct ibv_qp_attr *)0)->field           \
    }

static const struct {
    int bit;
    size_t offset, size;
} attributes[] = {
    ATTRIBUTE(IBV_QP_EN_SQD_ASYNC_NOTIFY, en_sqd_async_notify),
    ATTRIBUTE(IBV_QP_ACCESS_FLAGS, qp_access_flags),
    ATTRIBUTE(IBV_QP_PORT, port_num),
    ATTRIBUTE(IBV_QP_QKEY, qkey),
    ATTRIBUTE(IBV_QP_AV, ah_attr),
    ATTRIBUTE(IBV_QP_PATH_MTU, path_mtu),
    ATTRIBUTE(IBV_QP_TIMEOUT, timeout),
    ATTRIBUTE(IBV_QP_RETRY_CNT, retry_cnt),
    ATTRIBUTE(IBV_QP_RNR_RETRY, rnr_retry),
    ATTRIBUTE(IBV_QP_RQ_PSN, rq_psn),
    ATTRIBUTE(IBV_QP_MAX_QP_RD_ATOMIC, max_rd_atomic),
    ATTRIBUTE(IBV_QP_MIN_RNR_TIMER, min_rnr_timer),
    ATTRIBUTE(IBV_QP_SQ_PSN, sq_psn),
    ATTRIBUTE(IBV_QP_MAX_DEST_RD_ATOMIC, max_dest_rd_atomic),
    ATTRIBUTE(IBV_QP_DEST_QPN, dest_qp_num),
};

static void copy_attributes(struct ibv_qp_attr *to, const struct ibv_qp_attr *from, int mask)
{
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++)
        if (mask & attributes[i].bit)
            memcpy((char *)to + attributes[i].offset, (const char *)from + attributes[i].offset,
                   attributes[i].size);
}

/* The values that the daemon is not told. */
static int check(const struct ibv_qp_attr *attr, int mask)
{
    if (mask & (IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE | IBV_QP_RATE_LIMIT))
        return unsupported("ibv_modify_qp with an alternate path or a rate limit");
    const struct ibv_ah_attr *path = &attr->ah_attr;
    bool is_bad = (mask & IBV_QP_STATE && attr->qp_state > IBV_QPS_ERR)
        || (mask & IBV_QP_PORT && attr->port_num != DEVICE_PORT)
        || (mask & IBV_QP_PKEY_INDEX && attr->pkey_index != 0)
        || (mask & IBV_QP_AV && path->is_global && path->grh.sgid_index != 0)
        || (mask & IBV_QP_PATH_MTU
            && (attr->path_mtu < IBV_MTU_256 || attr->path_mtu > IBV_MTU_4096))
        || (mask & IBV_QP_MAX_QP_RD_ATOMIC && attr->max_rd_atomic > MAX_READ_DEPTH)
        || (mask & IBV_QP_MAX_DEST_RD_ATOMIC && attr->max_dest_rd_atomic > MAX_READ_DEPTH);
    return is_bad ? EINVAL : 0;
}

static void reset_locked(struct qp *qp)
{
    forget_completions_locked(qp);
    qp->sends.ring.ended = qp->sends.ring.next;
    if (!qp->ibv.srq)
        receive_queue_clear(&qp->own_receives);
    qp->is_spent = qp->lost_receive = false;
    qp->attr = (struct ibv_qp_attr){.cap = qp->attr.cap};
}

int ibv_modify_qp(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask)
{
    struct context *context = CONTEXT(ibv->context);
    struct qp *qp = QP(ibv);
    int error = context->session.inherited ? EPERM : check(attr, mask);
    if (error)
        return result_of(error);
    struct ibv_qp_attr set = {0}; /* a program need not initialise the others */
    copy_attributes(&set, attr, mask);
    struct mix_pair_state step = {.qp_id = htobe32(ibv->handle),
                                  .mask = htobe32((uint32_t)mask),
                                  .token = htobe32(qp->index),
                                  .access =
                                      htobe32(is_datagram(qp) ? set.qkey : set.qp_access_flags),
                                  .dest_number = htobe32(set.dest_qp_num),
                                  .dest_lid = htobe16(set.ah_attr.dlid),
                                  .state = mask & IBV_QP_STATE ? (uint8_t)attr->qp_state : 0,
                                  .timeout = set.timeout,
                                  .retry_cnt = set.retry_cnt,
                                  .rnr_retry = set.rnr_retry,
                                  .min_rnr_timer = set.min_rnr_timer};
    if (set.ah_attr.is_global)
        memcpy(step.dest_gid, set.ah_attr.grh.dgid.raw, sizeof step.dest_gid);
    if (mask & IBV_QP_EN_SQD_ASYNC_NOTIFY && !set.en_sqd_async_notify)
        step.mask &= ~htobe32(IBV_QP_EN_SQD_ASYNC_NOTIFY);
    copier_serve(context);
    struct request *request = REQUEST(MIX_PAIR_MODIFY, &step);
    request->is_dial = mask & IBV_QP_AV && ibv->state == IBV_QPS_INIT;
    error = session_call(&context->session, request);
    if (error == EIO && mask & IBV_QP_STATE && attr->qp_state == IBV_QPS_ERR)
        step.state = IBV_QPS_ERR; /* the daemon's death has taken that step */
    else if (error)
        return result_of(error);
    lock(context);
    copier_serve_locked(context); /* after RESET or ERR the program may reuse the memory */
    if (step.state == IBV_QPS_SQD && ibv->state != IBV_QPS_SQD)
        qp->drained_at = qp->sends.ring.next;
    ibv->state = step.state;
    if (mask & IBV_QP_STATE && step.state == IBV_QPS_RESET)
        reset_locked(qp);
    copy_attributes(&qp->attr, attr, mask);
    unlock(context);
    return 0;
}

int ibv_query_qp(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask,
                 struct ibv_qp_init_attr *init)
{
    (void)mask; /* it is only a hint */
    struct context *context = CONTEXT(ibv->context);
    struct qp *qp = QP(ibv);
    struct mix_pair_state query = {.qp_id = htobe32(ibv->handle)};
    int error = session_call(&context->session, REQUEST(MIX_PAIR_MODIFY, &query));
    if (error && error != EIO)
        return result_of(error);
    lock(context);
    if (error || query.state >= IBV_QPS_SQE) /* the only steps that a pair takes by itself */
        ibv->state = error ? IBV_QPS_ERR : query.state;
    *attr = qp->attr;
    attr->qp_state = attr->cur_qp_state = ibv->state;
    attr->sq_draining =
        ibv->state == IBV_QPS_SQD && ring_released(&qp->sends.ring) < qp->drained_at;
    unlock(context);
    *init = (struct ibv_qp_init_attr){ibv->qp_context, ibv->send_cq, ibv->recv_cq,   ibv->srq,
                                      attr->cap,       ibv->qp_type, qp->signals_all};
    return 0;
}
