/* The events of a connection's end that come late on purpose, and the thread that times them. */
#include <unistd.h>

#include "cm/cm.h"

enum { TICK_US = 5000, HOLD_TICKS = 20, TIME_WAIT_TICKS = 200 };

static pid_t timing_in; /* the process whose thread counts ticks, if any does */

static bool is_unpolled(struct ibv_cq *cq)
{
    return CQ(cq)->ring.next < ring_produced(&CQ(cq)->ring);
}

static bool has_completions(const struct id *id)
{
    struct context *context = id->device->context;
    lock(context);
    const struct qp *qp = table_get(&context->qps, id->pair_index);
    bool any = qp && qp->ibv.handle == id->pair_id
        && (is_unpolled(qp->ibv.send_cq) || is_unpolled(qp->ibv.recv_cq));
    unlock(context);
    return any;
}

static void *count_ticks(void *unused)
{
    for (bool any = true; any;) {
        usleep(TICK_US);
        any = false;
        pthread_mutex_lock(&cm_lock);
        for (struct id *id = all_ids; id; id = id->next) {
            if (id->hold_ticks > 1 && has_completions(id))
                id->hold_ticks--;
            else
                release_disconnected_locked(id);
            if (id->time_wait_ticks && --id->time_wait_ticks == 0)
                announce_locked(id, RDMA_CM_EVENT_TIMEWAIT_EXIT, 0);
            any |= id->hold_ticks > 0 || id->time_wait_ticks > 0;
        }
        timing_in = any ? timing_in : 0;
        pthread_mutex_unlock(&cm_lock);
    }
    return unused;
}

static bool start_ticking(void)
{
    pthread_t thread;
    if (timing_in != getpid() && !start_thread(&thread, "mpxy-cm-timer", count_ticks, NULL)) {
        pthread_detach(thread);
        timing_in = getpid();
    }
    return timing_in == getpid();
}

void hold_disconnected_locked(struct id *id)
{
    id->hold_ticks = HOLD_TICKS;
    if (!has_completions(id) || !start_ticking())
        release_disconnected_locked(id);
    pthread_cond_broadcast(&cm_changed);
}

void release_disconnected_locked(struct id *id)
{
    if (id->hold_ticks)
        announce_locked(id, RDMA_CM_EVENT_DISCONNECTED, 0);
    id->hold_ticks = 0;
}

void start_time_wait_locked(struct id *id)
{
    if (start_ticking())
        id->time_wait_ticks = TIME_WAIT_TICKS;
    else
        announce_locked(id, RDMA_CM_EVENT_TIMEWAIT_EXIT, 0);
}
