/*
 * An open device, which is one session with the daemon, and the objects in it. Each embeds the
 * structure that the program sees, whose `handle` is the daemon's id for it.
 *
 * One lock guards all that changes in a context. It is never held across a request to the daemon,
 * because the session's thread needs it for events. Functions return 0 or an error number.
 */
#ifndef MPXY_CONTEXT_H
#define MPXY_CONTEXT_H

#include "verbs/api.h"

#include "mix/mailbox.h"
#include "mix/session.h"
#include "ring/ring.h"
#include "verbs/table.h"

#define DEVICE_NAME "mpxy0"

enum {
    DEVICE_PORT = 1,
    MAX_SGE = 16,
    MAX_INLINE_BYTES = 1024,
    MAX_READ_DEPTH = 128,
    MTU_BYTES = 4096,
    /*
     * So many bytes of a request pass through its queue's own shared memory, which spares a round
     * trip for the daemon's order to copy them: a send's at the post, and a receive's at the poll.
     */
    SMALL_BYTES = 256,
    LINE_BYTES = 64,
    PREFETCH_AHEAD = 8, /* requests */
    MAX_STAGINGS = 16,
    COPY_SLOTS = 4096,
    KEY_SLOTS = 32,
};

/* Memory that is shared with the daemon. */
struct region {
    uint32_t id;
    char *base;
    size_t size;
};

/* A registration, at its key's low bits in the context's table. */
struct registration {
    uint32_t key;      /* 0 if it names no memory */
    uint32_t last_key; /* which the daemon may not have freed yet */
    bool writable, is_remote;
    const struct ibv_pd *pd;
    char *start;
    uint64_t iova, length;
};

struct copier {
    struct ring ring;
    pthread_t thread, grower;
    struct region stagings[MAX_STAGINGS];
    int staging_count;
    bool wants_staging, has_grower;
    bool failed[COPY_SLOTS]; /* by slot: whether its last order did */
};

struct context {
    struct verbs_context verbs;
    struct session session;
    struct ibv_device_attr limits;
    uint16_t lid;
    union ibv_gid gid;
    struct region control; /* the ready map, the key ring and the copy ring */

    pthread_mutex_t lock;
    pthread_cond_t changed; /* an event is acknowledged, a pair has started, or staging is short */
    atomic_bool failed;     /* the daemon has gone */
    bool closing;
    atomic_uint poll_round;      /* it ends when a poll finds work, or gives way */
    atomic_uint references;      /* the program's, and one for each thread in ibv_get_cq_event */
    session_handler *cm_handler; /* librdmacm's, in the context that it has opened */
    struct mailbox async_events;
    void *regions; /* a tsearch tree, by id */
    struct copier copier;
    struct ring keys;
    struct table qps, cqs, srqs;
    uint32_t last_key_index, cqs_made;
    struct registration registrations[TABLE_CAPACITY];
};

struct pd {
    struct ibv_pd ibv;
    __be64 zone;
    atomic_uint users;
};

struct ah {
    struct ibv_ah ibv;
    bool is_global;
};

struct channel {
    struct ibv_comp_channel ibv; /* its descriptor is a notifier */
    uint32_t notifier_id;
    bool has_lost_cq; /* so it may hold stale notices */
};

struct cq {
    union {
        struct ibv_cq ibv;
        struct ibv_cq_ex ex;
    };
    struct region region;
    struct ring ring;
    uint32_t index, unacknowledged;
    uint32_t cookie; /* in its notices: the index, under a serial number. 0 until it is made */
    atomic_uint users, empty_in_round;
    struct ibv_wc current; /* between ibv_start_poll and ibv_end_poll, under ibv.mutex */
};

/*
 * A work ring. Each request has an area, for its first bytes and its list of spans. Bytes that fit
 * in a cache line go to a row of lines instead, so that a stream of them sweeps the least memory.
 */
struct work_queue {
    struct ring ring;
    const struct region *region;
    size_t lines_offset, areas_offset;
    uint32_t area_bytes, max_sge;
};

/* What is kept of a receive until its completion is polled. Its number is its slot's id. */
struct receive {
    uint64_t wr_id;
    uint32_t head_bytes, next_free;
};

struct receive_queue {
    struct work_queue work;
    const struct ibv_pd *pd;
    bool is_unordered; /* no peer's write or read depends on when its receives land */
    struct receive *receives;
    struct ibv_sge *heads;          /* max_sge for each receive: where its first bytes belong */
    uint32_t first_free, *free_end; /* reused in turn, which keeps their memory in order */
};

struct srq {
    struct ibv_srq ibv;
    struct region region;
    struct receive_queue queue;
    uint32_t index, unacknowledged;
    atomic_uint limit;
    atomic_uint users;
};

struct qp {
    union {
        struct ibv_qp ibv;
        struct ibv_qp_ex ex;
    };
    struct region region;
    struct work_queue sends;
    struct receive_queue own_receives, *receives; /* those, or a shared queue's */
    struct batch *batch;                          /* for ibv_wr_*, if the pair was made for those */
    struct ibv_qp_attr attr;
    bool signals_all;
    bool is_starting;    /* librdmacm is taking it to RTS, and posts wait for that */
    bool is_spent;       /* it has raised IBV_EVENT_QP_LAST_WQE_REACHED */
    bool lost_receive;   /* one could not be landed, so those behind it are flushed */
    uint64_t fence_end;  /* the position after the last fenced request */
    uint64_t drained_at; /* in SQD: the position of the first send that is held */
    uint32_t index, unacknowledged;
};

#define CONTEXT(pointer) OWNER(pointer, struct context, verbs.context)
#define PD(pointer) OWNER(pointer, struct pd, ibv)
#define AH(pointer) OWNER(pointer, struct ah, ibv)
#define CHANNEL(pointer) OWNER(pointer, struct channel, ibv)
#define CQ(pointer) OWNER(pointer, struct cq, ibv)
#define SRQ(pointer) OWNER(pointer, struct srq, ibv)
#define QP(pointer) OWNER(pointer, struct qp, ibv)

static inline bool is_datagram(const struct qp *qp)
{
    return qp->ibv.qp_type == IBV_QPT_UD;
}

static inline void lock(struct context *context)
{
    pthread_mutex_lock(&context->lock);
}

static inline void unlock(struct context *context)
{
    pthread_mutex_unlock(&context->lock);
}

static inline struct ibv_qp_init_attr_ex extend_qp_attr(const struct ibv_qp_init_attr *attr,
                                                        struct ibv_pd *pd)
{
    return (struct ibv_qp_init_attr_ex){
        attr->qp_context, attr->send_cq, attr->recv_cq,    attr->srq,
        attr->cap,        attr->qp_type, attr->sq_sig_all, .comp_mask = IBV_QP_INIT_ATTR_PD,
        .pd = pd};
}

/* These three end a call that reports a failure as NULL, as its result, or as -1. */
static inline void *null_with(int error)
{
    errno = error;
    return NULL;
}

static inline int result_of(int error)
{
    if (error)
        errno = error;
    return error;
}

static inline int minus_one_if(int error)
{
    return result_of(error) ? -1 : 0;
}

#endif
