/*
 * For the thread sanitizer, which cannot see into a daemon: so a thread here plays its side of the
 * rings. Slots and payloads are plain memory, which only the header's atomics put in order.
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "accel/device.h"
#include "check.h"

enum { THREADS = 32, POSTS = 150, TOTAL = THREADS * POSTS };

static struct mpxy_queue queue;
static uint64_t payloads[THREADS][POSTS], answers[THREADS][POSTS];
static uint64_t refusals, completed;

static char *ring(enum mpxy_ring which)
{
    return queue.rings + mpxy_ring_at(queue.depth, which);
}

static enum mpxy_result take_completion(void)
{
    struct completion_slot completion;
    enum mpxy_result result = mpxy_poll(queue, &completion);
    if (result == MPXY_OK) {
        uint64_t *answer = &answers[completion.id / POSTS][completion.id % POSTS];
        CHECK(*answer == completion.id + 2);
        *answer = 0; /* so that a second completion fails */
        MPXY_ADD(RELAXED, &completed, 1);
    } else {
        sched_yield();
    }
    return result;
}

/* Odd threads post receives. */
static void *post_and_poll(void *argument)
{
    uint64_t thread = (uintptr_t)argument;
    for (uint64_t i = 0; i < POSTS; i++) {
        struct mpxy_request request = {.opcode = thread % 2 ? MPXY_RECEIVE : MPXY_SEND,
                                       .id = thread * POSTS + i};
        payloads[thread][i] = request.id + 1;
        while (mpxy_post(queue, &request) != MPXY_OK) {
            MPXY_ADD(RELAXED, &refusals, 1);
            take_completion();
        }
    }
    while (take_completion() != MPXY_DAEMON_GONE)
        continue;
    return NULL;
}

struct work {
    char *ring;
    size_t slot_bytes;
    uint64_t posted, next;
};

/* Completes the ring's next request, if there is one. */
static bool serve(struct work *work, uint64_t position)
{
    static uint64_t expected[THREADS];
    uint64_t posted = MPXY_LOAD(ACQUIRE, mpxy_word(work->ring, RING_PRODUCED_AT));
    CHECK(posted >= work->posted && posted - work->next <= queue.depth);
    work->posted = posted;
    if (work->next == posted)
        return false;
    uint64_t id =
        *mpxy_word(work->ring, RING_SLOTS_AT + work->next % queue.depth * work->slot_bytes);
    uint64_t thread = id / POSTS, i = id % POSTS;
    CHECK(i == expected[thread]++ && payloads[thread][i] == id + 1);
    answers[thread][i] = id + 2;
    struct completion_slot *slots = (void *)(ring(MPXY_COMPLETIONS) + RING_SLOTS_AT);
    slots[position % (2UL * queue.depth)] = (struct completion_slot){.id = id};
    MPXY_STORE(RELEASE, mpxy_word(ring(MPXY_COMPLETIONS), RING_PRODUCED_AT), position + 1);
    MPXY_STORE(RELEASE, mpxy_word(work->ring, RING_RELEASED_AT), ++work->next);
    return true;
}

static void play_daemon(void)
{
    struct work work[] = {{ring(MPXY_SENDS), sizeof(struct send_slot), 0, 0},
                          {ring(MPXY_RECEIVES), sizeof(struct recv_slot), 0, 0}};
    for (uint64_t produced = 0, released = 0; produced < TOTAL;) {
        uint64_t now = MPXY_LOAD(ACQUIRE, mpxy_word(ring(MPXY_COMPLETIONS), RING_RELEASED_AT));
        CHECK(now >= released && now <= produced);
        released = now;
        bool has_room = produced - released < 2UL * queue.depth;
        if (has_room
            && (serve(&work[produced % 2], produced) || serve(&work[1 - produced % 2], produced)))
            produced++;
        else
            sched_yield();
    }
    MPXY_STORE(RELEASE, mpxy_word(queue.rings, 0), MPXY_DAEMON_GONE);
}

int main(int count, char **arguments)
{
    static struct mpxy_cursors cursors;
    CHECK(count == 2);
    queue = (struct mpxy_queue){NULL, &cursors, (uint32_t)strtoul(arguments[1], NULL, 10)};
    queue.rings = calloc(1, mpxy_rings_size(queue));
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, post_and_poll, (void *)i) == 0);
    play_daemon();
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CHECK(completed == TOTAL && refusals > 0);
    printf("%d completed\n", TOTAL);
}
