/* The life of a completion queue, and the extended way to poll one. */
#include <stdlib.h>

#include "mix/log.h"
#include "verbs/internal.h"

/* A full ring loses nothing (CH-22), but holds requests up, so even a small queue gets so many. */
enum { LEAST_SLOTS = 64 };

static void discard(struct context *context, struct cq *cq)
{
    lock(context);
    table_remove(&context->cqs, cq->index);
    settle_events_locked(context, cq, &cq->unacknowledged);
    if (cq->ibv.channel) {
        CHANNEL(cq->ibv.channel)->has_lost_cq = true;
        drop_stale_notices_locked(context, cq->ibv.channel);
        cq->ibv.channel->refcnt--;
    }
    unlock(context);
    region_free(context, &cq->region);
    free(cq);
}

struct ibv_cq *ibv_create_cq(struct ibv_context *verbs, int entries, void *cq_context,
                             struct ibv_comp_channel *channel, int vector)
{
    struct context *context = CONTEXT(verbs);
    if (context->session.inherited)
        return null_with(EPERM);
    if (entries < 1 || entries > context->limits.max_cqe || vector != 0
        || (channel && channel->context != verbs))
        return null_with(EINVAL);
    struct cq *cq = calloc(1, sizeof *cq);
    if (!cq)
        return NULL;
    cq->ibv = (struct ibv_cq){verbs, channel, cq_context, .cqe = entries,
                              .mutex = PTHREAD_MUTEX_INITIALIZER};
    lock(context);
    cq->index = table_add(&context->cqs, cq);
    if (channel)
        channel->refcnt++;
    unlock(context);

    size_t bytes = ring_plan(&cq->ring, RING_COMPLETION, cq->index,
                             entries > LEAST_SLOTS ? (uint32_t)entries : LEAST_SLOTS);
    int error = cq->index ? region_map(context, &cq->region, bytes) : ENOMEM;
    struct mix_queue queue = {0};
    if (!error) {
        queue.ring = ring_place(context, &cq->ring, &cq->region, 0);
        error = session_call(&context->session, REQUEST(MIX_RING_CQ_CREATE, &queue));
    }
    if (error) {
        discard(context, cq);
        return null_with(error);
    }
    lock(context);
    cq->ibv.handle = be32toh(queue.id);
    cq->cookie = (++context->cqs_made * TABLE_CAPACITY + cq->index) & INT32_MAX;
    unlock(context);
    return &cq->ibv;
}

/* The ring stays as it is: what does not fit waits in the daemon. */
/* Datagrams that are still to complete there. An adapter would have finished with them by now. */
static uint64_t count_due(const struct ibv_cq *ibv)
{
    struct context *context = CONTEXT(ibv->context);
    uint64_t due = 0;
    lock(context);
    for (uint32_t index = 1; index < context->qps.end; index++) {
        struct qp *qp = table_get(&context->qps, index);
        if (!qp || !qp->ibv.handle || qp->ibv.send_cq != ibv || !is_datagram(qp))
            continue;
        struct ring *sends = &qp->sends.ring;
        ring_catch_up(sends);
        for (uint64_t position = sends->ended; position < sends->next; position++)
            due += ((struct send_slot *)ring_slot(sends, position))->flags & SLOT_SIGNALLED;
    }
    unlock(context);
    return due;
}

int ibv_resize_cq(struct ibv_cq *ibv, int entries)
{
    if (CONTEXT(ibv->context)->session.inherited)
        return result_of(EPERM);
    const struct ring *ring = &CQ(ibv)->ring;
    uint64_t released = ring_released(ring);
    if (entries < 1 || entries > CONTEXT(ibv->context)->limits.max_cqe
        || (uint64_t)entries < count_due(ibv) || (uint64_t)entries < ring_produced(ring) - released)
        return result_of(EINVAL);
    ibv->cqe = entries;
    return 0;
}

int ibv_destroy_cq(struct ibv_cq *ibv)
{
    struct context *context = CONTEXT(ibv->context);
    int error = CQ(ibv)->users
        ? EBUSY
        : session_free(&context->session, REQUEST_FOR(MIX_CQ_FREE, ibv->handle));
    if (!error)
        discard(context, CQ(ibv));
    return result_of(error);
}

static int next_poll(struct ibv_cq_ex *ex)
{
    struct cq *cq = CQ(ex);
    int taken = poll_cq(&cq->ibv, 1, &cq->current);
    if (taken != 1)
        return taken == 0 ? ENOENT : -taken;
    ex->wr_id = cq->current.wr_id;
    ex->status = cq->current.status;
    return 0;
}

static void end_poll(struct ibv_cq_ex *ex)
{
    pthread_mutex_unlock(&ex->mutex);
}

static int start_poll(struct ibv_cq_ex *ex, struct ibv_poll_cq_attr *attr)
{
    if (attr && attr->comp_mask)
        return EINVAL;
    pthread_mutex_lock(&ex->mutex);
    int error = next_poll(ex);
    if (error)
        end_poll(ex);
    return error;
}

#define READER(type, field)                                                                        \
    static type read_##field(struct ibv_cq_ex *ex)                                                 \
    {                                                                                              \
        return CQ(ex)->current.field;                                                              \
    }

READER(enum ibv_wc_opcode, opcode)
READER(uint32_t, vendor_err)
READER(uint32_t, byte_len)
READER(__be32, imm_data)
READER(uint32_t, qp_num)
READER(uint32_t, src_qp)
READER(unsigned, wc_flags)
READER(uint32_t, slid)
READER(uint8_t, sl)
READER(uint8_t, dlid_path_bits)

struct ibv_cq_ex *create_cq_ex(struct ibv_context *verbs, struct ibv_cq_init_attr_ex *attr)
{
    enum { HINTS = IBV_CREATE_CQ_ATTR_SINGLE_THREADED | IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN };
    if (attr->wc_flags & ~(uint64_t)IBV_WC_STANDARD_FLAGS)
        return null_with(unsupported("a wc_flags bit outside IBV_WC_STANDARD_FLAGS"));
    if (attr->comp_mask & ~IBV_CQ_INIT_ATTR_MASK_FLAGS || (attr->comp_mask && attr->flags & ~HINTS))
        return null_with(unsupported("ibv_create_cq_ex with a parent domain or an unknown flag"));
    struct ibv_cq *ibv = ibv_create_cq(verbs, (int)attr->cqe, attr->cq_context, attr->channel,
                                       (int)attr->comp_vector);
    if (!ibv)
        return NULL;
    struct ibv_cq_ex *ex = &CQ(ibv)->ex;
    ex->start_poll = start_poll;
    ex->next_poll = next_poll;
    ex->end_poll = end_poll;
    ex->read_opcode = read_opcode;
    ex->read_vendor_err = read_vendor_err;
    ex->read_byte_len = read_byte_len;
    ex->read_imm_data = read_imm_data;
    ex->read_qp_num = read_qp_num;
    ex->read_src_qp = read_src_qp;
    ex->read_wc_flags = read_wc_flags;
    ex->read_slid = read_slid;
    ex->read_sl = read_sl;
    ex->read_dlid_path_bits = read_dlid_path_bits;
    return ex;
}
