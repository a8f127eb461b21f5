/* The life of a shared receive queue. */
#include <dlfcn.h>
#include <stdlib.h>

#include "mix/log.h"
#include "verbs/internal.h"

static void discard(struct context *context, struct srq *srq)
{
    lock(context);
    table_remove(&context->srqs, srq->index);
    settle_events_locked(context, srq, &srq->unacknowledged);
    unlock(context);
    region_free(context, &srq->region);
    receive_queue_free(&srq->queue);
    free(srq);
}

static int tell_daemon(struct srq *srq, uint32_t limit)
{
    struct mix_srq message = {
        .srq_id = htobe32(srq->ibv.handle), .limit = htobe32(limit), .zone = PD(srq->ibv.pd)->zone};
    return session_call(&CONTEXT(srq->ibv.context)->session, REQUEST(MIX_SRQ_MODIFY, &message));
}

static int create_in_daemon(struct context *context, struct srq *srq, uint32_t depth)
{
    size_t bytes = receive_queue_plan(&srq->queue, RING_SHARED_RECEIVE, srq->index, depth, 0);
    int error = bytes && srq->index ? region_map(context, &srq->region, bytes) : ENOMEM;
    if (error)
        return error;
    struct mix_queue queue = {.ring = ring_place(context, &srq->queue.work.ring, &srq->region, 0)};
    error = session_call(&context->session, REQUEST(MIX_SRQ_CREATE, &queue));
    if (error)
        return error;
    lock(context);
    srq->ibv.handle = be32toh(queue.id);
    unlock(context);
    return tell_daemon(srq, 0);
}

/* UCX gives its receive buffers remote rights, as it does all memory, but tells no peer their key.
 */
static bool is_ucx(const void *caller)
{
    Dl_info place;
    return dladdr(caller, &place) && place.dli_fname && strstr(place.dli_fname, "/libuct_ib.so");
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *init)
{
    struct context *context = CONTEXT(pd->context);
    struct ibv_srq_attr *attr = &init->attr;
    if (context->session.inherited)
        return null_with(EPERM);
    if (attr->max_wr == 0 || attr->max_wr > (uint32_t)context->limits.max_srq_wr
        || attr->max_sge > MAX_SGE)
        return null_with(EINVAL);
    struct srq *srq = malloc(sizeof *srq);
    if (!srq)
        return NULL;
    *srq = (struct srq){
        .ibv = {.context = pd->context, .srq_context = init->srq_context, .pd = pd},
        .queue = {.work = {.region = &srq->region, .max_sge = attr->max_sge ? attr->max_sge : 1},
                  .pd = pd,
                  .is_unordered = is_ucx(__builtin_return_address(0))},
    };
    lock(context);
    srq->index = table_add(&context->srqs, srq);
    unlock(context);
    int error = create_in_daemon(context, srq, attr->max_wr);
    if (error) {
        discard(context, srq);
        return null_with(error);
    }
    PD(pd)->users++;
    attr->max_wr = srq->queue.work.ring.slots;
    attr->max_sge = srq->queue.work.max_sge;
    return &srq->ibv;
}

/* As the device does not claim IBV_DEVICE_SRQ_RESIZE, only the limit can change. */
int ibv_modify_srq(struct ibv_srq *ibv, struct ibv_srq_attr *attr, int mask)
{
    struct context *context = CONTEXT(ibv->context);
    if (context->session.inherited)
        return result_of(EPERM);
    if (mask & IBV_SRQ_MAX_WR)
        return unsupported("resizing a shared receive queue");
    if (!(mask & IBV_SRQ_LIMIT))
        return 0;
    if (attr->srq_limit > SRQ(ibv)->queue.work.ring.slots)
        return result_of(EINVAL);
    SRQ(ibv)->limit = attr->srq_limit;
    return result_of(tell_daemon(SRQ(ibv), attr->srq_limit));
}

int ibv_query_srq(struct ibv_srq *ibv, struct ibv_srq_attr *attr)
{
    const struct work_queue *work = &SRQ(ibv)->queue.work;
    *attr = (struct ibv_srq_attr){work->ring.slots, work->max_sge, SRQ(ibv)->limit};
    return 0;
}

int ibv_destroy_srq(struct ibv_srq *ibv)
{
    struct context *context = CONTEXT(ibv->context);
    int error = SRQ(ibv)->users
        ? EBUSY
        : session_free(&context->session, REQUEST_FOR(MIX_SRQ_FREE, ibv->handle));
    if (error)
        return result_of(error);
    PD(ibv->pd)->users--;
    discard(context, SRQ(ibv));
    return 0;
}
