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
    NAP_NS = 50000, /* short, as the program may have other queues to poll */
    SHORTEST_PERIOD_NS = 2000000,
    LONGEST_PERIOD_NS = 256000000,
};

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void nap(const struct ring *ring)
{
    int saved = errno;
    uint32_t word = atomic_fetch_or(&ring->header->wake, 1) | 1; /* CH-27 */
    if (ring_produced(ring) == ring_released(ring))
        syscall(SYS_futex, &ring->header->wake, FUTEX_WAIT, word, &(struct timespec){0, NAP_NS},
                NULL, 0);
    errno = saved;
}

void give_way(const struct ring *ring)
{
    static _Thread_local int64_t naps_end, period;
    int64_t start = now_ns();
    if (start < naps_end) {
        nap(ring);
        return;
    }
    sched_yield();
    int64_t end = now_ns();
    if (end - start < LOST_SLICE_NS)
        return;
    if (start - naps_end > period)
        period = SHORTEST_PERIOD_NS;
    else if (period < LONGEST_PERIOD_NS)
        period *= 2;
    naps_end = end + period;
}
