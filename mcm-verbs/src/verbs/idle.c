/*
 * What a poll does when it finds nothing. Programs spin on that call, and the daemon may need their
 * core, so it yields. Beside a busy process a yield loses a whole time slice, though. After such a
 * one the thread naps instead, until the daemon wakes it, for a period that doubles while it
 * recurs.
 */
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "verbs/internal.h"

enum {
    LOST_SLICE_NS = 1000000,
    /* The program may have other queues to poll, but a crowd's short naps would fill the core. */
    SHORTEST_NAP_NS = 50000,
    LONGEST_NAP_NS = 2000000,
    SHORTEST_PERIOD_NS = 2000000,
    LONGEST_PERIOD_NS = 256000000,
};

static _Thread_local int64_t napped_ns __attribute__((tls_model("initial-exec")));

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static int64_t within(int64_t least, int64_t value, int64_t most)
{
    return value < least ? least : value < most ? value : most;
}

/* It adds at most a quarter to the time that the thread has napped since it last had work. */
static void nap(const struct ring *ring)
{
    int saved = errno;
    struct timespec length = {0, within(SHORTEST_NAP_NS, napped_ns / 4, LONGEST_NAP_NS)};
    napped_ns += length.tv_nsec;
    uint32_t word = atomic_fetch_or(&ring->header->wake, 1) | 1; /* CH-27 */
    if (ring_produced(ring) == ring_released(ring))
        syscall(SYS_futex, &ring->header->wake, FUTEX_WAIT, word, &length, NULL, 0);
    errno = saved;
}

/*
 * The round will end at this queue, so a nap is on the one that last had work, and ends with more.
 * A count that two threads spoil costs only a yield, so it needs no locked instruction.
 */
static void begin_round(struct context *context, struct cq *cq)
{
    unsigned round = atomic_load_explicit(&context->poll_round, memory_order_relaxed);
    atomic_store_explicit(&context->poll_round, round + 1, memory_order_relaxed);
    atomic_store_explicit(&cq->empty_in_round, round + 1, memory_order_relaxed);
}

void note_work(struct context *context, struct cq *cq)
{
    napped_ns = 0;
    begin_round(context, cq);
}

/* UCX polls four queues in turn, so only one that is empty for a second time shows idleness. */
static bool ends_idle_round(struct context *context, struct cq *cq)
{
    unsigned round = atomic_load_explicit(&context->poll_round, memory_order_relaxed);
    if (atomic_load_explicit(&cq->empty_in_round, memory_order_relaxed) != round) {
        atomic_store_explicit(&cq->empty_in_round, round, memory_order_relaxed);
        return false;
    }
    begin_round(context, cq);
    return true;
}

void give_way(struct context *context, struct cq *cq)
{
    static _Thread_local int64_t naps_end, period;
    if (!ends_idle_round(context, cq))
        return;
    int64_t start = now_ns();
    if (start < naps_end) {
        nap(&cq->ring);
        return;
    }
    sched_yield();
    int64_t end = now_ns(), lost = end - start;
    if (lost < LOST_SLICE_NS)
        return;
    if (start - naps_end > period + lost)
        period = napped_ns = 0;
    period = within(SHORTEST_PERIOD_NS, 2 * period, LONGEST_PERIOD_NS);
    naps_end = end + period;
}
