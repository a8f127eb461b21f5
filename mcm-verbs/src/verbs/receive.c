/*
 * Receive queues, a pair's own or shared.
 *
 * A receive's first SMALL_BYTES, its head, go to its area, and from there to the program's memory
 * when the completion is polled. The rest is named as it is. So the area is in use until that poll,
 * and since a shared queue's receives end in any order, areas are not tied to slots.
 */
#include <stdlib.h>

#include "verbs/guard.h"
#include "verbs/internal.h"

size_t receive_queue_plan(struct receive_queue *queue, enum ring_kind kind, uint32_t index,
                          uint32_t depth, size_t offset)
{
    struct work_queue *work = &queue->work;
    offset += ring_plan(&work->ring, kind, index, depth);
    size_t count = work->ring.slots;
    queue->receives = calloc(count, sizeof *queue->receives);
    queue->heads = calloc(count * work->max_sge, sizeof *queue->heads);
    if (!queue->receives || !queue->heads)
        return 0;
    receive_queue_clear(queue);
    return plan_areas(work, offset, SMALL_BYTES + (1 + work->max_sge) * sizeof(struct ring_span));
}

void receive_queue_clear(struct receive_queue *queue)
{
    queue->work.ring.ended = queue->work.ring.next;
    queue->first_free = 0;
    queue->free_end = &queue->receives[queue->work.ring.slots - 1].next_free;
    for (uint32_t number = 0; number < queue->work.ring.slots; number++)
        queue->receives[number].next_free = number + 1;
}

void receive_queue_free(struct receive_queue *queue)
{
    free(queue->receives);
    free(queue->heads);
}

static struct ibv_sge *head_of(const struct receive_queue *queue, uint32_t number)
{
    return &queue->heads[(size_t)number * queue->work.max_sge];
}

static uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* Where a peer can reach, a late head would undo its later write, or hide from its read. */
static uint32_t most_head_bytes(const struct context *context, const struct ibv_recv_wr *wr)
{
    for (int i = 0; i < wr->num_sge; i++) {
        const struct registration *entry = registration_locked(context, wr->sg_list[i].lkey);
        if (entry && entry->is_remote)
            return 0;
    }
    return SMALL_BYTES;
}

/* Cuts the request's SGEs into those of the head, which we keep, and the spans that follow it. */
static void set_spans(const struct context *context, const struct receive_queue *queue,
                      uint32_t number, const struct ibv_recv_wr *wr, struct recv_slot *slot)
{
    const struct work_queue *work = &queue->work;
    struct ibv_sge *head = head_of(queue, number);
    struct ring_span *spans = start_of(work, area_span(work, number, SMALL_BYTES, 0));
    uint32_t head_bytes = 0, room = MIX_MAX_REQUEST_BYTES - SMALL_BYTES;
    uint32_t head_room = queue->is_unordered ? SMALL_BYTES : most_head_bytes(context, wr);
    uint8_t count = 1;
    bool allowed = true;
    for (int i = 0; i < wr->num_sge; i++) {
        const struct ibv_sge *sge = &wr->sg_list[i];
        uint32_t first = least(sge->length, head_room - head_bytes);
        uint32_t rest = least(sge->length - first, room);
        if (first > 0) {
            allowed &= locate_locked(context, queue->pd, sge, true) != NULL;
            *head++ = (struct ibv_sge){sge->addr, first, sge->lkey};
        }
        if (rest > 0)
            spans[count++] = span_of(sge->lkey, sge->addr + first, rest);
        head_bytes += first;
        room -= rest;
    }
    queue->receives[number].head_bytes = head_bytes;
    slot->span_count = count;
    slot->span = allowed ? bytes_span(work, number, head_bytes) : span_of(0, 0, head_bytes);
    if (count > 1) {
        spans[0] = slot->span;
        slot->span = area_span(work, number, SMALL_BYTES, count * sizeof *spans);
    }
}

static int add(const struct context *context, struct receive_queue *queue,
               const struct ibv_recv_wr *wr)
{
    struct ring *ring = &queue->work.ring;
    uint32_t number = queue->first_free;
    if ((uint32_t)wr->num_sge > queue->work.max_sge)
        return EINVAL;
    if (number == ring->slots)
        return ENOMEM;
    queue->first_free = queue->receives[number].next_free;
    if (queue->first_free == ring->slots)
        queue->free_end = &queue->first_free;
    queue->receives[number].wr_id = wr->wr_id;
    struct recv_slot *slot = ring_slot(ring, ring->next++);
    __builtin_prefetch(ring_slot(ring, ring->next + PREFETCH_AHEAD), 1);
    slot->id = number;
    set_spans(context, queue, number, wr, slot);
    return 0;
}

/* The state is that of the queue's pair, or NULL for a shared queue. */
static int post(struct context *context, struct receive_queue *queue,
                const enum ibv_qp_state *state, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
    int error = EPERM;
    if (!context->session.inherited) {
        lock(context);
        error = state && *state == IBV_QPS_RESET ? EINVAL : 0;
        while (wr && !error && !(error = add(context, queue, wr)))
            wr = wr->next;
        bool must_ring = ring_publish(&queue->work.ring);
        unlock(context);
        if (must_ring)
            ring_doorbell(context);
    }
    if (error)
        *bad_wr = wr;
    return result_of(error);
}

int post_recv(struct ibv_qp *ibv, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
    if (ibv->srq) {
        *bad_wr = wr;
        return result_of(EINVAL);
    }
    return post(CONTEXT(ibv->context), QP(ibv)->receives, &ibv->state, wr, bad_wr);
}

int post_srq_recv(struct ibv_srq *ibv, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
    return post(CONTEXT(ibv->context), &SRQ(ibv)->queue, NULL, wr, bad_wr);
}

bool receive_land_locked(const struct context *context, const struct receive_queue *queue,
                         uint32_t number, uint32_t length)
{
    const struct work_queue *work = &queue->work;
    uint32_t head_bytes = queue->receives[number].head_bytes;
    const char *from = start_of(work, bytes_span(work, number, head_bytes));
    const struct ibv_sge *sge = head_of(queue, number);
    for (uint32_t left = least(length, head_bytes); left > 0; sge++) {
        char *to = locate_locked(context, queue->pd, sge, true);
        uint32_t bytes = least(left, sge->length);
        if (!to || !guarded_copy(to, from, bytes))
            return false;
        from += bytes;
        left -= bytes;
    }
    return true;
}

uint64_t receive_end_locked(struct receive_queue *queue, uint32_t number)
{
    *queue->free_end = number;
    queue->free_end = &queue->receives[number].next_free;
    *queue->free_end = queue->work.ring.slots;
    return queue->receives[number].wr_id;
}
