/* Makes and frees queue pairs. */
#include <stdlib.h>

#include "mix/log.h"
#include "verbs/internal.h"

static int check(const struct context *context, const struct ibv_qp_init_attr_ex *init)
{
    enum {
        KNOWN =
            IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS | IBV_QP_INIT_ATTR_CREATE_FLAGS
    };
    if (context->session.inherited)
        return EPERM;
    if (init->qp_type != IBV_QPT_RC && init->qp_type != IBV_QPT_UD)
        return unsupported("a queue pair of a type other than IBV_QPT_RC or IBV_QPT_UD");
    if (init->comp_mask & ~KNOWN
        || (init->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS && init->create_flags))
        return unsupported("ibv_create_qp_ex with more than a domain and send_ops_flags");
    const struct ibv_context *own = &context->verbs.context;
    if (!(init->comp_mask & IBV_QP_INIT_ATTR_PD) || !init->pd || init->pd->context != own
        || !init->send_cq || init->send_cq->context != own || !init->recv_cq
        || init->recv_cq->context != own || (init->srq && init->srq->context != own))
        return EINVAL;
    const struct ibv_qp_cap *cap = &init->cap;
    uint32_t max_wr = (uint32_t)context->limits.max_qp_wr;
    if (cap->max_send_wr > max_wr || cap->max_send_sge > MAX_SGE
        || cap->max_inline_data > MAX_INLINE_BYTES
        || (!init->srq && (cap->max_recv_wr > max_wr || cap->max_recv_sge > MAX_SGE)))
        return EINVAL;
    return 0;
}

/* Returns the shared bytes that the send queue takes. */
static size_t plan_sends(struct qp *qp, const struct ibv_qp_cap *wanted)
{
    _Static_assert(MAX_SGE * sizeof(struct ring_span) <= SMALL_BYTES, "an area holds any list");
    struct work_queue *sends = &qp->sends;
    struct ibv_qp_cap *cap = &qp->attr.cap;
    sends->region = &qp->region;
    size_t ring_bytes = ring_plan(&sends->ring, RING_SEND, qp->index, wanted->max_send_wr);
    sends->max_sge = cap->max_send_sge = wanted->max_send_sge ? wanted->max_send_sge : 1;
    cap->max_inline_data =
        wanted->max_inline_data > SMALL_BYTES ? wanted->max_inline_data : SMALL_BYTES;
    cap->max_send_wr = sends->ring.slots;
    return plan_areas(sends, ring_bytes, is_datagram(qp) ? MTU_BYTES : cap->max_inline_data);
}

/* Returns where the pair's own receive queue ends, or 0 without memory. */
static size_t plan_receives(struct qp *qp, const struct ibv_qp_cap *wanted, size_t offset)
{
    struct receive_queue *queue = &qp->own_receives;
    queue->pd = qp->ibv.pd;
    queue->is_unordered = is_datagram(qp);
    queue->work.region = &qp->region;
    queue->work.max_sge = qp->attr.cap.max_recv_sge =
        wanted->max_recv_sge ? wanted->max_recv_sge : 1;
    size_t end = receive_queue_plan(queue, RING_RECEIVE, qp->index, wanted->max_recv_wr, offset);
    qp->attr.cap.max_recv_wr = queue->work.ring.slots;
    return end;
}

static int set_up(struct context *context, struct qp *qp, const struct ibv_qp_init_attr_ex *init)
{
    size_t send_bytes = plan_sends(qp, &init->cap);
    size_t bytes = init->srq ? send_bytes : plan_receives(qp, &init->cap, send_bytes);
    int error = qp->index && bytes ? 0 : ENOMEM;
    if (!error && init->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)
        error = batch_create(qp, init->send_ops_flags);
    if (!error)
        error = region_map(context, &qp->region, bytes);
    if (error)
        return error;
    struct mix_pair pair = {.zone = PD(init->pd)->zone,
                            .cq_id = htobe32(init->send_cq->handle),
                            .recv_cq_id = htobe32(init->recv_cq->handle),
                            .token = htobe32(qp->index),
                            .send_ring = ring_place(context, &qp->sends.ring, &qp->region, 0)};
    if (init->srq)
        pair.srq_id = htobe32(init->srq->handle);
    else
        pair.recv_ring = ring_place(context, &qp->own_receives.work.ring, &qp->region, send_bytes);
    enum mix_op op = is_datagram(qp) ? MIX_DATAGRAM_PAIR_CREATE : MIX_PAIR_CREATE;
    error = session_call(&context->session, REQUEST(op, &pair));
    lock(context);
    qp->ibv.handle = be32toh(pair.qp_id);
    qp->ibv.qp_num = be32toh(pair.number);
    unlock(context);
    return error;
}

static void count_as_user(const struct ibv_qp *ibv, int change)
{
    PD(ibv->pd)->users += change;
    CQ(ibv->send_cq)->users += change;
    CQ(ibv->recv_cq)->users += change;
    if (ibv->srq)
        SRQ(ibv->srq)->users += change;
}

static void discard(struct context *context, struct qp *qp)
{
    lock(context);
    copier_serve_locked(context); /* its last orders, before the program reuses the memory */
    forget_completions_locked(qp);
    table_remove(&context->qps, qp->index);
    settle_events_locked(context, qp, &qp->unacknowledged);
    unlock(context);
    count_as_user(&qp->ibv, -1);
    region_free(context, &qp->region);
    receive_queue_free(&qp->own_receives);
    batch_free(qp->batch);
    free(qp);
}

struct ibv_qp *create_qp_ex(struct ibv_context *verbs, struct ibv_qp_init_attr_ex *init)
{
    struct context *context = CONTEXT(verbs);
    int error = check(context, init);
    if (error)
        return null_with(error);
    struct qp *qp = calloc(1, sizeof *qp);
    if (!qp)
        return NULL;
    qp->ibv = (struct ibv_qp){verbs,
                              init->qp_context,
                              init->pd,
                              init->send_cq,
                              init->recv_cq,
                              init->srq,
                              .qp_type = init->qp_type,
                              .mutex = PTHREAD_MUTEX_INITIALIZER};
    qp->signals_all = init->sq_sig_all;
    qp->receives = init->srq ? &SRQ(init->srq)->queue : &qp->own_receives;
    count_as_user(&qp->ibv, 1);
    lock(context);
    qp->index = table_add(&context->qps, qp);
    unlock(context);
    error = set_up(context, qp, init);
    if (error) {
        discard(context, qp);
        return null_with(error);
    }
    init->cap = qp->attr.cap;
    return &qp->ibv;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *init)
{
    struct ibv_qp_init_attr_ex extended = extend_qp_attr(init, pd);
    struct ibv_qp *qp = create_qp_ex(pd->context, &extended);
    init->cap = extended.cap;
    return qp;
}

int ibv_destroy_qp(struct ibv_qp *ibv)
{
    struct context *context = CONTEXT(ibv->context);
    if (context->session.inherited)
        return result_of(EPERM);
    copier_serve(context);
    int error = session_free(&context->session, REQUEST_FOR(MIX_QP_FREE, ibv->handle));
    if (!error)
        discard(context, QP(ibv));
    return result_of(error);
}
