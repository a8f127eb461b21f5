/* An id's queue pair and shared receive queue, and the completion queues that we make for them. */
#include "cm/cm.h"
#include "mix/log.h"

static const int connected_masks[] = {
    [IBV_QPS_INIT] = IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX | IBV_QP_PORT,
    [IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN
        | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
    [IBV_QPS_RTS] = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN
        | IBV_QP_MAX_QP_RD_ATOMIC,
};

static const int datagram_masks[] = {
    [IBV_QPS_INIT] = IBV_QP_QKEY | IBV_QP_PKEY_INDEX | IBV_QP_PORT,
    [IBV_QPS_RTS] = IBV_QP_SQ_PSN,
};

/* The path names nobody, which leaves the pair to be connected through a port. */
int rdma_init_qp_attr(struct rdma_cm_id *rdma, struct ibv_qp_attr *attr, int *mask)
{
    const struct id *id = ID(rdma);
    if (!rdma->verbs)
        return minus_one_if(EINVAL);
    pthread_mutex_lock(&cm_lock);
    *attr = (struct ibv_qp_attr){
        .qp_state = attr->qp_state,
        .qkey = is_udp(id) ? RDMA_UDP_QKEY : 0,
        .qp_access_flags =
            IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC,
        .port_num = DEVICE_PORT,
        .ah_attr.port_num = DEVICE_PORT,
        .path_mtu = IBV_MTU_4096,
        .dest_qp_num = id->peer.qp_num,
        .max_dest_rd_atomic = at_most(id->own.responder_resources, MAX_READ_DEPTH),
        .max_rd_atomic = at_most(id->own.initiator_depth, MAX_READ_DEPTH),
        .timeout = id->ack_timeout,
        .retry_cnt = id->peer.retry_count,
        .rnr_retry = id->peer.rnr_retry_count,
    };
    pthread_mutex_unlock(&cm_lock);
    if (attr->qp_state < IBV_QPS_INIT || attr->qp_state > IBV_QPS_RTS)
        return minus_one_if(EINVAL);
    *mask = IBV_QP_STATE | (is_udp(id) ? datagram_masks : connected_masks)[attr->qp_state];
    return 0;
}

static int step_to(struct id *id, struct ibv_qp *qp, enum ibv_qp_state state)
{
    struct ibv_qp_attr attr = {.qp_state = state};
    int mask = 0;
    return rdma_init_qp_attr(&id->rdma, &attr, &mask) ? EINVAL : ibv_modify_qp(qp, &attr, mask);
}

static void set_starting(struct ibv_qp *qp, bool is_starting)
{
    struct context *context = CONTEXT(qp->context);
    lock(context);
    QP(qp)->is_starting = is_starting;
    pthread_cond_broadcast(&context->changed);
    unlock(context);
}

/* From RTR on a message can arrive, and another thread can answer it before the second step. */
int start_qp(struct id *id, struct ibv_qp *qp)
{
    set_starting(qp, true);
    int error = step_to(id, qp, IBV_QPS_RTR);
    if (!error)
        error = step_to(id, qp, IBV_QPS_RTS);
    set_starting(qp, false);
    return error;
}

/* Makes one of the id's own completion queues, with a channel, unless it has that. */
static int provide_cq(struct rdma_cm_id *rdma, struct ibv_cq **cq,
                      struct ibv_comp_channel **channel, uint32_t entries)
{
    if (!*channel)
        *channel = ibv_create_comp_channel(rdma->verbs);
    if (*channel && !*cq)
        *cq = ibv_create_cq(rdma->verbs, entries ? (int)entries : 1, rdma, *channel, 0);
    return *cq ? 0 : errno;
}

static void destroy_cq(struct ibv_cq **cq, struct ibv_comp_channel **channel)
{
    if (*channel && *cq)
        ibv_destroy_cq(*cq);
    if (*channel)
        ibv_destroy_comp_channel(*channel);
    *cq = NULL;
    *channel = NULL;
}

void rdma_destroy_qp(struct rdma_cm_id *rdma)
{
    if (rdma->qp && ibv_destroy_qp(rdma->qp))
        return;
    rdma->qp = NULL;
    destroy_cq(&rdma->send_cq, &rdma->send_cq_channel);
    destroy_cq(&rdma->recv_cq, &rdma->recv_cq_channel);
}

int rdma_create_qp_ex(struct rdma_cm_id *rdma, struct ibv_qp_init_attr_ex *attr)
{
    struct ibv_qp_init_attr_ex full = *attr;
    if (!(attr->comp_mask & IBV_QP_INIT_ATTR_PD) || !attr->pd)
        full.pd = rdma->pd;
    if (!rdma->verbs || rdma->qp || full.pd->context != rdma->verbs)
        return minus_one_if(EINVAL);
    full.comp_mask |= IBV_QP_INIT_ATTR_PD;
    full.srq = attr->srq ? attr->srq : rdma->srq;
    int error = 0;
    if (!attr->send_cq) {
        error = provide_cq(rdma, &rdma->send_cq, &rdma->send_cq_channel, attr->cap.max_send_wr);
        full.send_cq = rdma->send_cq;
    }
    if (!attr->recv_cq && !error) {
        error = provide_cq(rdma, &rdma->recv_cq, &rdma->recv_cq_channel, attr->cap.max_recv_wr);
        full.recv_cq = rdma->recv_cq;
    }
    if (!error) {
        rdma->qp = ibv_create_qp_ex(rdma->verbs, &full);
        error = rdma->qp ? step_to(ID(rdma), rdma->qp, IBV_QPS_INIT) : errno;
    }
    if (!error && is_udp(ID(rdma)))
        error = start_qp(ID(rdma), rdma->qp);
    if (error) {
        rdma_destroy_qp(rdma);
        return minus_one_if(error);
    }
    rdma->pd = full.pd;
    attr->cap = full.cap;
    return 0;
}

int rdma_create_qp(struct rdma_cm_id *rdma, struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
    struct ibv_qp_init_attr_ex extended = extend_qp_attr(attr, pd);
    int result = rdma_create_qp_ex(rdma, &extended);
    attr->cap = extended.cap;
    return result;
}

int rdma_create_srq(struct rdma_cm_id *rdma, struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
    pd = pd ? pd : rdma->pd;
    if (!rdma->verbs || rdma->srq || pd->context != rdma->verbs)
        return minus_one_if(EINVAL);
    rdma->srq = ibv_create_srq(pd, attr);
    if (!rdma->srq)
        return -1;
    rdma->pd = pd;
    return 0;
}

int rdma_create_srq_ex(struct rdma_cm_id *rdma, struct ibv_srq_init_attr_ex *attr)
{
    if (attr->comp_mask & IBV_SRQ_INIT_ATTR_TYPE && attr->srq_type != IBV_SRQT_BASIC)
        return minus_one_if(unsupported("a shared receive queue other than IBV_SRQT_BASIC"));
    struct ibv_srq_init_attr basic = {attr->srq_context, attr->attr};
    int result =
        rdma_create_srq(rdma, attr->comp_mask & IBV_SRQ_INIT_ATTR_PD ? attr->pd : NULL, &basic);
    attr->attr = basic.attr;
    return result;
}

void rdma_destroy_srq(struct rdma_cm_id *rdma)
{
    if (rdma->srq && ibv_destroy_srq(rdma->srq) == 0)
        rdma->srq = NULL;
}

int create_stand_in(struct id *id)
{
    if (id->stand_in)
        return 0;
    struct ibv_cq *cq = ibv_create_cq(id->rdma.verbs, 1, NULL, NULL, 0);
    if (!cq)
        return errno;
    struct ibv_qp_init_attr attr = {.send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC};
    id->stand_in = ibv_create_qp(id->device->pd, &attr);
    if (id->stand_in)
        return 0;
    int error = errno;
    ibv_destroy_cq(cq);
    return error;
}

void destroy_stand_in(struct id *id)
{
    if (!id->stand_in)
        return;
    struct ibv_cq *cq = id->stand_in->send_cq;
    ibv_destroy_qp(id->stand_in);
    id->stand_in = NULL;
    ibv_destroy_cq(cq);
}
