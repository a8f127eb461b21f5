/* Turns the entries of a completion ring into work completions. */
#include "verbs/internal.h"

static const enum ibv_wc_opcode opcodes[] = {
    [IBV_WR_RDMA_WRITE] = IBV_WC_RDMA_WRITE,
    [IBV_WR_RDMA_WRITE_WITH_IMM] = IBV_WC_RDMA_WRITE,
    [IBV_WR_SEND] = IBV_WC_SEND,
    [IBV_WR_SEND_WITH_IMM] = IBV_WC_SEND,
    [IBV_WR_RDMA_READ] = IBV_WC_RDMA_READ,
    [IBV_WR_ATOMIC_CMP_AND_SWP] = IBV_WC_COMP_SWAP,
    [IBV_WR_ATOMIC_FETCH_AND_ADD] = IBV_WC_FETCH_ADD,
    [KIND_RECEIVED] = IBV_WC_RECV,
    [KIND_RECEIVED_WRITE] = IBV_WC_RECV_RDMA_WITH_IMM,
};

/* Ends the entry's request. False if it was a success until its bytes could not be landed. */
static bool complete(const struct context *context, struct qp *qp,
                     const struct completion_slot *entry, struct ibv_wc *wc)
{
    *wc = (struct ibv_wc){
        .wr_id = entry->id,
        .status = entry->status,
        .opcode = opcodes[entry->kind],
        .byte_len = entry->length,
        .qp_num = qp->ibv.qp_num,
    };
    if (entry->kind < KIND_RECEIVED) {
        ring_end_through(&qp->sends.ring, entry->position);
        return true;
    }
    if (entry->flags & COMPLETION_HAS_IMMEDIATE) {
        wc->wc_flags = IBV_WC_WITH_IMM;
        wc->imm_data = htobe32((uint32_t)entry->value);
    }
    wc->src_qp = qp->attr.dest_qp_num;
    if (is_datagram(qp)) { /* MIX-138 */
        wc->src_qp = (uint32_t)(entry->value >> 32);
        wc->slid = (uint16_t)(entry->length >> 16);
        wc->byte_len = (uint16_t)entry->length;
        wc->wc_flags |= entry->flags & COMPLETION_GLOBAL ? IBV_WC_GRH : 0;
    }
    bool landed = entry->kind != KIND_RECEIVED || qp->lost_receive
        || receive_land_locked(context, qp->receives, (uint32_t)entry->id, wc->byte_len);
    if (!landed || qp->lost_receive)
        wc->status = landed ? IBV_WC_WR_FLUSH_ERR : IBV_WC_LOC_PROT_ERR;
    qp->lost_receive |= !landed;
    wc->wr_id = receive_end_locked(qp->receives, (uint32_t)entry->id);
    if (!qp->ibv.srq)
        ring_end_through(&qp->receives->work.ring, entry->position);
    return landed;
}

/* With the daemon gone, makes up the entry that flushes a request of one of the queue's pairs. */
static bool find_orphan(struct context *context, const struct cq *cq, struct completion_slot *entry)
{
    for (uint32_t index = 1; index < context->qps.end; index++) {
        struct qp *qp = table_get(&context->qps, index);
        if (!qp || !qp->ibv.handle)
            continue;
        struct ring *sends = &qp->sends.ring, *receives = &qp->own_receives.work.ring;
        *entry = (struct completion_slot){.token = index, .status = IBV_WC_WR_FLUSH_ERR};
        if (qp->ibv.send_cq == &cq->ibv) {
            ring_catch_up(sends); /* past the successes that were not signalled */
            if (sends->ended < sends->next) {
                const struct send_slot *slot = ring_slot(sends, sends->ended);
                entry->id = slot->id;
                entry->kind = slot->opcode;
                entry->position = (uint32_t)sends->ended;
                return true;
            }
        }
        if (qp->ibv.recv_cq == &cq->ibv && receives->ended < receives->next) {
            entry->id = ((const struct recv_slot *)ring_slot(receives, receives->ended))->id;
            entry->kind = KIND_RECEIVED;
            entry->position = (uint32_t)receives->ended;
            return true;
        }
    }
    return false;
}

bool has_completions_locked(struct context *context, struct cq *cq)
{
    return cq->ring.next < ring_produced(&cq->ring)
        || (context->failed && find_orphan(context, cq, &(struct completion_slot){0}));
}

/* Stops early, with the pair's id in *broken, at a receive whose memory has gone. */
static int take_locked(struct context *context, struct cq *cq, int count, struct ibv_wc *wc,
                       uint32_t *broken)
{
    struct ring *ring = &cq->ring;
    uint64_t first = ring->next, end = ring_produced(ring);
    copier_serve_locked(context); /* an entry holds once the orders before it are done (MIX-65) */
    int taken = 0;
    while (taken < count && !*broken) {
        struct completion_slot entry;
        if (ring->next < end)
            entry = *(const struct completion_slot *)ring_slot(ring, ring->next++);
        else if (!context->failed || !find_orphan(context, cq, &entry))
            break;
        struct qp *qp = table_get(&context->qps, entry.token);
        if (qp && !complete(context, qp, &entry, &wc[taken++]))
            *broken = qp->ibv.handle;
    }
    if (ring->next != first && ring_release(ring))
        ring_doorbell(context);
    return taken;
}

int poll_cq(struct ibv_cq *ibv, int count, struct ibv_wc *wc)
{
    struct context *context = CONTEXT(ibv->context);
    struct cq *cq = CQ(ibv);
    if (context->session.inherited)
        return -result_of(EPERM);
    if (ring_produced(&cq->ring) != ring_released(&cq->ring) || context->failed) {
        lock(context);
    } else if (!copier_has_orders(context) || pthread_mutex_trylock(&context->lock) != 0) {
        give_way(context, cq);
        return 0;
    }
    note_work(context, cq);
    uint32_t broken = 0;
    int taken = take_locked(context, cq, count, wc, &broken);
    unlock(context);
    if (broken) {
        struct mix_pair_state failure = {
            .qp_id = htobe32(broken), .mask = htobe32(IBV_QP_STATE), .state = IBV_QPS_ERR};
        session_call(&context->session, REQUEST(MIX_PAIR_MODIFY, &failure));
    }
    return taken;
}

/* The entries that have not been released are ours to change. Token 0 is no pair's. */
static void forget_in(struct cq *cq, struct qp *qp)
{
    for (uint64_t at = cq->ring.next, end = ring_produced(&cq->ring); at < end; at++) {
        struct completion_slot *entry = ring_slot(&cq->ring, at);
        if (entry->token != qp->index)
            continue;
        entry->token = 0;
        if (entry->kind >= KIND_RECEIVED)
            receive_end_locked(qp->receives, (uint32_t)entry->id);
    }
}

void forget_completions_locked(struct qp *qp)
{
    forget_in(CQ(qp->ibv.send_cq), qp);
    forget_in(CQ(qp->ibv.recv_cq), qp);
}
