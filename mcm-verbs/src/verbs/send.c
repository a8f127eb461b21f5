/* Posts to a pair's send queue. */
#include "mix/log.h"
#include "verbs/guard.h"
#include "verbs/internal.h"

static bool is_atomic(const struct ibv_send_wr *wr)
{
    return wr->opcode == IBV_WR_ATOMIC_CMP_AND_SWP || wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

/* Copies the request's bytes into its area. False if it names memory that it may not read. */
static bool gather(const struct qp *qp, const struct ibv_send_wr *wr, char *to)
{
    for (const struct ibv_sge *sge = wr->sg_list; sge < wr->sg_list + wr->num_sge; sge++) {
        if (sge->length == 0)
            continue;
        if (wr->send_flags & IBV_SEND_INLINE) {
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): verbs passes addresses as numbers */
            memcpy(to, (const void *)(uintptr_t)sge->addr, sge->length);
        } else {
            const char *from = locate_locked(CONTEXT(qp->ibv.context), qp->ibv.pd, sge, false);
            if (!from || !guarded_copy(to, from, sge->length))
                return false;
        }
        to += sge->length;
    }
    return true;
}

/* Names the program's own memory, which the daemon then orders us to copy. */
static void refer(const struct work_queue *queue, uint32_t area, const struct ibv_send_wr *wr,
                  struct send_slot *slot)
{
    struct ring_span *spans = start_of(queue, area_span(queue, area, 0, 0));
    uint8_t count = 0;
    for (const struct ibv_sge *sge = wr->sg_list; sge < wr->sg_list + wr->num_sge; sge++)
        if (sge->length > 0)
            spans[count++] = span_of(sge->lkey, sge->addr, sge->length);
    slot->span_count = count;
    slot->span = count == 1 ? spans[0] : area_span(queue, area, 0, count * sizeof *spans);
}

/* A fence holds all that follows it for the READs that may be filling those very bytes. */
static bool is_fenced(struct qp *qp, const struct ibv_send_wr *wr)
{
    struct ring *ring = &qp->sends.ring;
    if (wr->send_flags & IBV_SEND_FENCE)
        qp->fence_end = ring->next + 1;
    if (ring->ended < qp->fence_end)
        ring_catch_up(ring);
    return ring->ended < qp->fence_end;
}

/*
 * For a strong fence UCX reads address 0 with a key that only Mellanox's adapters give it, and
 * otherwise with its mark for "no key". It ignores the bytes, so an empty READ does as well.
 */
static bool is_flush_of_ucx(const struct ibv_send_wr *wr)
{
    return wr->opcode == IBV_WR_RDMA_READ && wr->wr.rdma.rkey == 0xff && !wr->wr.rdma.remote_addr;
}

static int set_bytes(struct qp *qp, const struct ibv_send_wr *wr, struct send_slot *slot)
{
    uint64_t length = 0;
    for (int i = 0; i < wr->num_sge; i++)
        length += wr->sg_list[i].length;
    const struct work_queue *queue = &qp->sends;
    uint32_t area = ring_index(&queue->ring, queue->ring.next);
    bool is_outbound = wr->opcode != IBV_WR_RDMA_READ && !is_atomic(wr);
    bool is_inline = is_outbound && wr->send_flags & IBV_SEND_INLINE;
    if (length > (is_inline ? qp->attr.cap.max_inline_data : MIX_MAX_REQUEST_BYTES))
        return EINVAL;
    bool is_small = is_datagram(qp) ? length <= MTU_BYTES /* MIX-134 */
                                    : !is_fenced(qp, wr) && is_outbound && length <= SMALL_BYTES;
    if (is_inline || is_small) {
        slot->span_count = 1;
        slot->span = bytes_span(queue, area, (uint32_t)length);
        uint32_t later = ring_index(&queue->ring, queue->ring.next + PREFETCH_AHEAD);
        __builtin_prefetch(start_of(queue, bytes_span(queue, later, (uint32_t)length)), 1);
        if (!gather(qp, wr, start_of(queue, slot->span)))
            slot->span = span_of(0, 0, (uint32_t)length);
    } else if (is_flush_of_ucx(wr)) {
        slot->span_count = 0;
    } else {
        refer(queue, area, wr, slot);
    }
    return 0;
}

static int aim_datagram(const struct qp *qp, const struct ibv_send_wr *wr, struct send_slot *slot)
{
    struct ibv_ah *ah = wr->wr.ud.ah;
    if ((wr->opcode != IBV_WR_SEND && wr->opcode != IBV_WR_SEND_WITH_IMM) || !ah
        || ah->context != qp->ibv.context)
        return EINVAL;
    slot->remote_address = (uint64_t)AH(ah)->is_global << 63
        | (uint64_t)(wr->wr.ud.remote_qpn & 0xffffff) << 32 | ah->handle;
    slot->remote_key = wr->wr.ud.remote_qkey;
    return 0;
}

/* Writes the next slot, which the daemon does not see before it is published. */
static int add(struct qp *qp, const struct ibv_send_wr *wr)
{
    struct ring *ring = &qp->sends.ring;
    if (wr->opcode > IBV_WR_ATOMIC_FETCH_AND_ADD)
        return unsupported("a work request other than a send, write, read or atomic");
    if (qp->ibv.state < IBV_QPS_RTS || (uint32_t)wr->num_sge > qp->sends.max_sge)
        return EINVAL;
    if (!ring_has_room(ring, ring->slots))
        return ENOMEM;
    bool signalled = qp->signals_all || wr->send_flags & IBV_SEND_SIGNALED;
    struct send_slot *slot = ring_slot(ring, ring->next);
    slot->id = wr->wr_id;
    slot->opcode = (uint8_t)wr->opcode;
    slot->flags = (signalled ? SLOT_SIGNALLED : 0)
        | (wr->send_flags & IBV_SEND_SOLICITED ? SLOT_SOLICITED : 0);
    slot->immediate = be32toh(wr->imm_data);
    slot->remote_address = wr->wr.rdma.remote_addr;
    slot->remote_key = is_atomic(wr) ? wr->wr.atomic.rkey : wr->wr.rdma.rkey;
    slot->operand = wr->wr.atomic.compare_add;
    slot->swap = wr->wr.atomic.swap;
    int error = is_datagram(qp) ? aim_datagram(qp, wr, slot) : 0;
    if (!error)
        error = set_bytes(qp, wr, slot);
    if (error)
        return error;
    /* Publishing waits for our stores, so in a deep queue each post would wait for memory. */
    __builtin_prefetch(ring_slot(ring, ring->next + PREFETCH_AHEAD), 1);
    ring->next++;
    return 0;
}

/* Leaves *wr at the first request that is refused. */
static int post(struct qp *qp, struct ibv_send_wr **wr, bool all_or_none)
{
    struct context *context = CONTEXT(qp->ibv.context);
    if (context->session.inherited)
        return EPERM;
    struct ring *ring = &qp->sends.ring;
    int error = 0;
    lock(context);
    while (qp->is_starting)
        await(&context->changed, &context->lock);
    show_daemons_order();
    uint64_t first = ring->next;
    while (*wr && !(error = add(qp, *wr)))
        *wr = (*wr)->next;
    if (error && all_or_none)
        ring->next = first;
    bool must_ring = ring->next != first && ring_publish(ring);
    unlock(context);
    if (must_ring)
        ring_doorbell(context);
    return error;
}

int post_send(struct ibv_qp *ibv, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
    int error = post(QP(ibv), &wr, false);
    if (error)
        *bad_wr = wr;
    return result_of(error);
}

int post_all_or_none(struct qp *qp, struct ibv_send_wr *wr)
{
    return post(qp, &wr, true);
}
