/* What the files of libibverbs call in each other. "Locked" ones need the context's lock. */
#ifndef MPXY_INTERNAL_H
#define MPXY_INTERNAL_H

#include "verbs/context.h"

/* region.c */

/* A ring's bit in the ready map is made of its kind, and its owner's number in a table. */
enum ring_kind { RING_SEND, RING_RECEIVE, RING_SHARED_RECEIVE, RING_COMPLETION, RING_COPY };

static inline size_t whole_lines(size_t bytes)
{
    return (bytes + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
}

int region_map(struct context *context, struct region *region, size_t size);
void region_free(struct context *context, struct region *region);
const struct region *region_find_locked(struct context *context, uint32_t id);
void region_unmap_all(struct context *context);

/* Sizes a ring for at least so many entries, and returns the bytes that it takes. */
size_t ring_plan(struct ring *ring, enum ring_kind kind, uint32_t index, uint32_t entries);

/* Puts a ring that has been planned in a region, and describes it for the daemon. */
struct mix_ring ring_place(struct context *context, struct ring *ring, const struct region *region,
                           size_t offset);
void ring_doorbell(const struct context *context);

/* memory.c */

static inline const struct registration *registration_locked(const struct context *context,
                                                             uint32_t key)
{
    const struct registration *entry = &context->registrations[key % TABLE_CAPACITY];
    return key != 0 && entry->key == key ? entry : NULL;
}

/* Where an SGE's bytes are, or NULL if its key does not allow that. */
static inline char *locate_locked(const struct context *context, const struct ibv_pd *pd,
                                  const struct ibv_sge *sge, bool writing)
{
    const struct registration *entry = registration_locked(context, sge->lkey);
    if (!entry || entry->pd != pd || (writing && !entry->writable))
        return NULL;
    uint64_t offset = sge->addr - entry->iova;
    return offset <= entry->length && sge->length <= entry->length - offset ? entry->start + offset
                                                                            : NULL;
}

/* The daemon checks a span, and fails its request in turn. Region 0 is nobody's. */
static inline struct ring_span span_of(uint32_t key, uint64_t address, uint32_t length)
{
    return (struct ring_span){key >= MIX_FIRST_KEY ? key : 0, length, address};
}

/* Lays the lines and areas out from that offset on, and returns where they end. */
static inline size_t plan_areas(struct work_queue *queue, size_t offset, size_t area_bytes)
{
    queue->area_bytes = whole_lines(area_bytes);
    queue->lines_offset = offset;
    queue->areas_offset = offset + (size_t)queue->ring.slots * LINE_BYTES;
    return queue->areas_offset + (size_t)queue->ring.slots * queue->area_bytes;
}

static inline struct ring_span area_span(const struct work_queue *queue, uint32_t area,
                                         uint32_t from, uint32_t length)
{
    return (struct ring_span){queue->region->id, length,
                              queue->areas_offset + (size_t)area * queue->area_bytes + from};
}

/* Where a request's first bytes go, if it has so many. */
static inline struct ring_span bytes_span(const struct work_queue *queue, uint32_t area,
                                          uint32_t length)
{
    if (length > LINE_BYTES)
        return area_span(queue, area, 0, length);
    return (struct ring_span){queue->region->id, length,
                              queue->lines_offset + (size_t)area * LINE_BYTES};
}

static inline void *start_of(const struct work_queue *queue, struct ring_span span)
{
    return queue->region->base + span.offset;
}

/* copier.c */

/* A post and a copy in two contexts are ordered by the daemon, which the sanitizer cannot see. */
#ifdef __SANITIZE_THREAD__
void show_daemons_order(void);
#else
#define show_daemons_order()
#endif

int copier_start(struct context *context, size_t ring_offset);
void copier_stop(struct context *context);
void copier_serve_locked(struct context *context);

/* Before a connection is ended, so that what has already arrived counts as delivered. */
void copier_serve(struct context *context);

static inline bool copier_has_orders(const struct context *context)
{
    return ring_produced(&context->copier.ring) != ring_released(&context->copier.ring);
}

/* send.c */
int post_send(struct ibv_qp *ibv, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr);
int post_all_or_none(struct qp *qp, struct ibv_send_wr *wr);

/* batch.c */
int batch_create(struct qp *qp, uint64_t operations);
void batch_free(struct batch *batch);

/* receive.c */

/* Lays the queue out from that offset on. Returns where it ends, or 0 without memory. */
size_t receive_queue_plan(struct receive_queue *queue, enum ring_kind kind, uint32_t index,
                          uint32_t depth, size_t offset);
void receive_queue_clear(struct receive_queue *queue);
void receive_queue_free(struct receive_queue *queue);
int post_recv(struct ibv_qp *ibv, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);
int post_srq_recv(struct ibv_srq *ibv, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);

/* Copies a message's first bytes to where they belong. False if that memory has gone. */
bool receive_land_locked(const struct context *context, const struct receive_queue *queue,
                         uint32_t number, uint32_t length);

/* Frees a receive's number, and returns its wr_id. */
uint64_t receive_end_locked(struct receive_queue *queue, uint32_t number);

/* poll.c, idle.c */
void note_work(struct context *context, struct cq *cq);
void give_way(struct context *context, struct cq *cq);
int poll_cq(struct ibv_cq *ibv, int count, struct ibv_wc *wc);
void forget_completions_locked(struct qp *qp);
bool has_completions_locked(struct context *context, struct cq *cq);

/* cq.c, channel.c, qp.c */
struct ibv_cq_ex *create_cq_ex(struct ibv_context *verbs, struct ibv_cq_init_attr_ex *attr);
void drop_stale_notices_locked(struct context *context, const struct ibv_comp_channel *channel);
int req_notify_cq(struct ibv_cq *ibv, int solicited_only);
struct ibv_qp *create_qp_ex(struct ibv_context *verbs, struct ibv_qp_init_attr_ex *attr);

/* async.c */
void on_event(struct session *session, const union mix_message *event);
void fail_device_locked(struct context *context);
void acknowledge(struct context *context, uint32_t *unacknowledged, uint32_t count);

/* Drops an object's events, and waits until the program has acknowledged those that it took. */
void settle_events_locked(struct context *context, const void *object,
                          const uint32_t *unacknowledged);

/* device.c, query.c, extensions.c */
void release_context(void *context);
int learn_device(struct context *context);
void offer_queries(struct verbs_context *verbs);
void refuse_extensions(struct verbs_context *verbs);

#endif
